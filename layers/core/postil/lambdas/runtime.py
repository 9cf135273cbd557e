"""What every function starts from: its stack's store, and its log."""

import logging
import os
import sys
import traceback
from functools import cache

from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter
from pydantic_settings import BaseSettings, SettingsConfigDict

from postil.application.store import Store
from postil.errors import Unavailable
from postil.lambdas import scratch
from postil.settings import load_settings
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack
from postil.wiring import stack_backends


class Resources(BaseSettings):
    """What the template tells each function."""

    model_config = SettingsConfigDict(env_prefix="STACK_")

    name: str
    bucket: str
    table: str
    dead_letters: str
    shared_workers: bool = False


class LogFormat(LambdaPowertoolsFormatter):
    """JSON lines. An exception is given by its types and frames, since its message may quote a document."""

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and (error := record.exc_info[1]):
            record = logging.makeLogRecord(
                vars(record) | {"exc_info": None, "exc_text": None, "causes": _causes(error)}
            )
        return super().format(record)


def _causes(error: BaseException | None) -> list[dict[str, object]]:
    causes: list[dict[str, object]] = []
    while error and len(causes) < 5:
        frames = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
        # These tell of the storage alone.
        message = {"message": error.message} if isinstance(error, Unavailable) else {}
        causes.append({"type": type(error).__name__, **message, "frames": frames[-12:]})
        error = error.__cause__
    return causes


@cache
def stack() -> Stack:
    """Makes no request, so it cannot fail for an outage. Also sets up the log and temporary files."""
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(LogFormat(use_rfc3339=True, utc=True))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("postil").setLevel(logging.INFO)
    # Only under Lambda's runtime is the temporary folder this process's alone.
    if "AWS_LAMBDA_RUNTIME_API" in os.environ:
        scratch.start_afresh()
    own = Resources()
    return Stack(Account(), own.name, own.bucket, own.table, own.dead_letters, shares_workers=own.shared_workers)


@cache
def store() -> Store:
    """Built by an instance's first invocation, and kept."""
    return Store(load_settings(stack=stack().name), stack_backends(stack()))
