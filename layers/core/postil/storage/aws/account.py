"""The way to AWS: boto3's clients, and what their failures mean to a user."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import boto3
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    LoginError,
    NoCredentialsError,
    NoRegionError,
    ProfileNotFound,
    SSOError,
    TokenRetrievalError,
)

from postil.errors import SetupNeeded, Unavailable

if TYPE_CHECKING:
    from mypy_boto3_cloudformation import CloudFormationClient
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_sqs import SQSClient

# boto3's own patience is a minute for each attempt, and the gateway waits for half of one.
_CONFIG = Config(
    connect_timeout=3, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 4}, max_pool_connections=64
)
_S3_CONFIG = Config(signature_version="s3v4", read_timeout=60)


class Account:
    """Credentials, region and endpoint come from wherever the AWS CLI would take them."""

    def __init__(self, session: boto3.Session | None = None, endpoint_url: str | None = None) -> None:
        with translated("AWS"):
            # The AWS CLI prefers this variable, and boto3 does not read it.
            self.session = session or boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        self._endpoint_url = endpoint_url
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    @property
    def cloudformation(self) -> "CloudFormationClient":
        client: CloudFormationClient = self._client("cloudformation", _CONFIG)
        return client

    @property
    def dynamodb(self) -> "DynamoDBClient":
        client: DynamoDBClient = self._client("dynamodb", _CONFIG)
        return client

    @property
    def sqs(self) -> "SQSClient":
        client: SQSClient = self._client("sqs", _CONFIG)
        return client

    @property
    def s3(self) -> "S3Client":
        # Left to itself, boto3 signs links for the global host, which redirects while a bucket is new.
        style = Config(s3={"addressing_style": "path" if self.s3_endpoint else "virtual"})
        client: S3Client = self._client("s3", _CONFIG.merge(_S3_CONFIG).merge(style))
        return client

    @property
    def s3_endpoint(self) -> str | None:
        """None for AWS's own."""
        url = str(self._client("s3", _CONFIG, "s3 endpoint").meta.endpoint_url)
        return None if url.endswith((".amazonaws.com", ".amazonaws.com.cn")) else url

    def client(self, service: str) -> Any:
        """For a service that only deploying uses."""
        return self._client(service, _CONFIG)

    def _client(self, service: Any, config: Config, name: str | None = None) -> Any:
        # A client may be shared by threads, but a session may not.
        with self._lock, translated("AWS"):
            if (name := name or service) not in self._clients:
                self._clients[name] = self.session.client(service, endpoint_url=self._endpoint_url, config=config)
            return self._clients[name]


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def translated(service: str) -> Iterator[None]:
    try:
        yield
    except NoCredentialsError:
        raise SetupNeeded("There are no AWS credentials. Run `aws login`, or set AWS_PROFILE.") from None
    except (LoginError, SSOError, TokenRetrievalError) as error:
        raise Unavailable("The AWS session could not be renewed. Run `aws login` or `aws sso login` again.") from error
    except ProfileNotFound as error:
        raise SetupNeeded(f"{error}. Correct AWS_PROFILE, or run `aws login`.") from None
    except NoRegionError:
        raise SetupNeeded("No AWS region is set. Set AWS_REGION to the stack's region.") from None
    except ClientError as error:
        code = code_of(error)
        is_denied = any(sign in code for sign in ("Denied", "Token", "Unrecognized", "Signature", "403"))
        remedy = "Check the credentials and their permissions." if is_denied else "Try again."
        # AWS's own message may hold the account's number and a role's name, which are not for a tool's caller.
        raise Unavailable(f"{service} refused {error.operation_name} ({code}). {remedy}") from error
    except BotoCoreError as error:
        raise Unavailable(
            f"{service} could not be used ({type(error).__name__}). Check the network and credentials, and try again."
        ) from error
