"""A deployed stack: which resources are its own, and how its bucket is laid out."""

from dataclasses import dataclass
from typing import Final

from botocore.exceptions import ClientError

from postil.errors import NotFound
from postil.models import BUILT_IN_MODELS
from postil.storage.aws.account import Account, code_of, translated
from postil.storage.aws.sqs import DEAD

STORE_PREFIX: Final = "store"
"""Holds the Blobs and the index. Beside it lies `inbox/`, which no workspace's name can therefore collide with."""
MARKER_KEY: Final = "postil-stack"
"""An object at the bucket's root that holds the stack's name. `--store` refuses a bucket that has it."""


@dataclass(frozen=True)
class Stack:
    account: Account
    name: str
    bucket: str
    table: str
    dead_letter_url: str
    url: str | None = None
    """The API's. The functions are not told it, as the API depends on them."""
    model: str | None = None
    """The embedding model of its new workspaces."""
    shares_workers: bool = False
    """Whether one function does every step, as in an account that may run few at once."""

    @classmethod
    def named(cls, name: str, account: Account) -> "Stack":
        """From the outputs of the CloudFormation stack."""
        with translated("CloudFormation"):
            try:
                described = account.cloudformation.describe_stacks(StackName=name)["Stacks"][0]
            except ClientError as error:
                if code_of(error) != "ValidationError":
                    raise
                raise NotFound(
                    f"There is no stack {name!r} in {account.session.region_name}. "
                    "Check the name, AWS_PROFILE and AWS_REGION, or run `make deploy`."
                ) from None
        outputs = {output["OutputKey"]: output["OutputValue"] for output in described.get("Outputs", [])}
        try:
            return cls(
                account,
                name,
                outputs["Bucket"],
                outputs["Table"],
                outputs["DeadLetters"],
                outputs["ViewerUrl"].rstrip("/"),
                outputs["Model"],
                outputs.get("SharedWorkers") == "true",
            )
        except KeyError:
            raise NotFound(
                f"The stack {name!r} ({described['StackStatus']}) is not a deployed Postil. "
                "Check the name, or wait for `make deploy` to finish."
            ) from None

    def holds(self, model: str) -> bool:
        """Whether its image has the embedding model."""
        return model in BUILT_IN_MODELS or self.model in (None, model)

    @property
    def queue_prefix(self) -> str:
        """The queues' URLs differ only in their ends."""
        return self.dead_letter_url.removesuffix(DEAD)

    def mark_bucket(self) -> None:
        """CloudFormation cannot put an object, so the first command or sweep does."""
        s3 = self.account.s3
        with translated("S3"):
            if not s3.list_objects_v2(Bucket=self.bucket, Prefix=MARKER_KEY, MaxKeys=1)["KeyCount"]:
                s3.put_object(Bucket=self.bucket, Key=MARKER_KEY, Body=self.name.encode())
