"""A stack's bucket: as obstore and LanceDB reach it, and its signed links, and its inbox's objects."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import ClientError, NoCredentialsError
from obstore.store import S3Store

from postil.errors import NotFound
from postil.storage.aws.account import Account, code_of, translated
from postil.storage.links import LINK_SECONDS, Link, Links, Requester, attachment

if TYPE_CHECKING:
    from obstore.store import RetryConfig, S3Config, S3Credential

# obstore's own patience is three minutes, and the gateway waits for half of one.
_RETRY_SECONDS = 10
_MISSING = ("404", "NoSuchKey", "NoSuchVersion")


def _credentials(account: Account) -> ReadOnlyCredentials:
    """boto3's, since it alone knows of profiles and single sign-on. It renews them when they near their end."""
    with translated("AWS"):
        if (credentials := account.session.get_credentials()) is None:
            raise NoCredentialsError
        return credentials.get_frozen_credentials()


def object_store(
    account: Account, bucket: str, prefix: str | None = None, retries: "RetryConfig | None" = None
) -> S3Store:
    def provide() -> "S3Credential":
        now = _credentials(account)
        return {
            "access_key_id": str(now.access_key),
            "secret_access_key": str(now.secret_key),
            "token": now.token,
            "expires_at": datetime.now(UTC) + timedelta(minutes=9),
        }

    endpoint = account.s3_endpoint
    config: S3Config = {"endpoint": endpoint} if endpoint else {"virtual_hosted_style_request": True}
    return S3Store(
        bucket,
        prefix=prefix,
        config=config | {"region": account.s3.meta.region_name},
        credential_provider=provide,
        client_options={"allow_http": bool(endpoint), "timeout": timedelta(minutes=5)},
        retry_config=retries or {"retry_timeout": timedelta(seconds=_RETRY_SECONDS)},
    )


class LanceOptions(Mapping[str, str]):
    """LanceDB's storage options, with the credentials that hold when a table is opened."""

    def __init__(self, account: Account) -> None:
        self._account = account

    def __getitem__(self, name: str) -> str:
        return self._current()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    def _current(self) -> dict[str, str]:
        now, endpoint = _credentials(self._account), self._account.s3_endpoint
        options = {
            "aws_region": self._account.s3.meta.region_name,
            "aws_access_key_id": now.access_key,
            "aws_secret_access_key": now.secret_key,
            "aws_session_token": now.token,
            "aws_endpoint": endpoint,
            "allow_http": endpoint and "true",
            "client_retry_timeout": str(_RETRY_SECONDS),
        }
        return {name: value for name, value in options.items() if value}


class S3Links(Links):
    """Presigned URLs. The bytes go straight to and from the bucket, past the function and its 6 MB."""

    def __init__(self, account: Account, bucket: str, prefix: str) -> None:
        self._account, self._bucket, self._prefix = account, bucket, prefix

    def upload(self, key: str, size: int, requester: Requester) -> Link:
        # The length is among the signed headers, so S3 refuses any other.
        return Link(self._sign("put_object", key, ContentLength=size), "PUT", int(time.time()) + LINK_SECONDS)

    def download(self, key: str, filename: str, requester: Requester) -> Link:
        url = self._sign(
            "get_object",
            key,
            ResponseContentDisposition=attachment(filename),
            ResponseContentType="application/octet-stream",
        )
        return Link(url, "GET", int(time.time()) + LINK_SECONDS)

    def _sign(self, operation: str, key: str, **details: object) -> str:
        target = {"Bucket": self._bucket, "Key": f"{self._prefix}/{key}"}
        with translated("S3"):
            return self._account.s3.generate_presigned_url(operation, target | details, ExpiresIn=LINK_SECONDS)


@dataclass(frozen=True, slots=True)
class ObjectInfo:
    key: str
    size: int
    etag: str
    version: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def stamp(self) -> str:
        """Differs after each upload to a versioned bucket, and after each change in any other."""
        return f"{self.version} {self.etag}"

    @property
    def location(self) -> str:
        """For `Objects.download`. It names these very bytes, whatever is uploaded later."""
        return f"{self.version} {self.key}"


class Objects:
    """Objects whose keys users chose. obstore would refuse or respell some of those, such as `a//b` and `a/../b`."""

    def __init__(self, account: Account, bucket: str) -> None:
        self._account, self.bucket = account, bucket

    def of_bucket(self, bucket: str) -> "Objects":
        return Objects(self._account, bucket)

    def head(self, key: str) -> ObjectInfo | None:
        with translated("S3"):
            try:
                reply = self._account.s3.head_object(Bucket=self.bucket, Key=key)
            except ClientError as error:
                if code_of(error) in _MISSING:
                    return None
                raise
        version = reply.get("VersionId", "")
        return ObjectInfo(key, reply["ContentLength"], reply["ETag"].strip('"'), version, reply["Metadata"])

    def under(self, prefix: str) -> Iterator[ObjectInfo]:
        with translated("S3"):
            try:
                for page in self._account.s3.get_paginator("list_objects_v2").paginate(
                    Bucket=self.bucket, Prefix=prefix
                ):
                    for each in page.get("Contents", []):
                        yield ObjectInfo(each["Key"], each["Size"], each["ETag"].strip('"'))
            except ClientError as error:
                if code_of(error) == "NoSuchBucket":
                    raise NotFound(f"There is no bucket {self.bucket!r}. Check its name.") from None
                raise

    def copy(self, from_bucket: str, from_key: str, key: str, metadata: Mapping[str, str]) -> None:
        """Within S3: the bytes do not pass through this machine."""
        with translated("S3"):
            self._account.s3.copy_object(
                CopySource={"Bucket": from_bucket, "Key": from_key},
                Bucket=self.bucket,
                Key=key,
                Metadata=metadata,
                MetadataDirective="REPLACE",
                # Copying the tags would take two more permissions.
                TaggingDirective="REPLACE",
            )

    def download(self, location: str, destination: Path) -> None:
        version, _, key = location.partition(" ")
        exactly: dict[str, Any] = {"VersionId": version} if version else {}
        with translated("S3"):
            try:
                body = self._account.s3.get_object(Bucket=self.bucket, Key=key, **exactly)["Body"]
            except ClientError as error:
                if code_of(error) in _MISSING:
                    raise NotFound("The object was deleted before it could be read. Upload it again.") from None
                raise
            with closing(body), destination.open("wb") as file:
                file.writelines(body.iter_chunks(1024 * 1024))
