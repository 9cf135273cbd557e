"""`make deploy`: checks all that it can before the long build, and explains what only deploying shows."""

import re
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from infra.deployment import workers
from infra.deployment.images import delete_old_images
from infra.deployment.sam import Sam, check_docker
from postil.application.store import Store
from postil.errors import Conflict, InvalidArgument, SetupNeeded, Unavailable
from postil.server.auth.keys import Keys
from postil.settings import load_settings
from postil.storage.aws.account import Account, code_of, translated

if TYPE_CHECKING:
    from mypy_boto3_cloudformation.type_defs import StackTypeDef

_MEMORY_CAP = re.compile(r"'MemorySize' value failed to satisfy constraint.*less than or equal to (\d+)", re.DOTALL)
_IMAGE_PARAMETERS = ("OcrLanguages", "Extras", "TorchIndex", "Model")


def deploy(name: str, account: Account, sam: Sam) -> None:
    # The bucket's name is the stack's, the account's number and the region, and may have 63 characters.
    if not re.fullmatch(r"[a-z][a-z0-9-]{2,31}", name):
        raise InvalidArgument(
            "STACK names a bucket too, so give it 3 to 32 of a-z, 0-9 and '-', starting with a letter."
        )
    region = _check_credentials(account)
    check_docker()
    earlier = _make_way(name, account)
    stored = {each["ParameterKey"]: each["ParameterValue"] for each in earlier.get("Parameters", [])} if earlier else {}
    sam = _with_the_earlier_image(sam, stored)
    sam = _with_fitted_workers(sam, account, stored)
    sam.run("build")
    try:
        sam.run("deploy", "--stack-name", name, "--region", region)
    except Unavailable:
        _explain_failure(name, account)
        raise
    try:
        delete_old_images(name, account)
    except Unavailable as error:
        print(f"The stack is deployed, but its old images are still stored. {error.message}")


def report(name: str) -> None:
    backends = Store(load_settings(stack=name)).backends
    assert backends.stack is not None
    print(f"MCP     {backends.stack.url}/mcp\nViewer  {backends.stack.url}/")
    print(f"Inbox   s3://{backends.stack.bucket}/inbox/WORKSPACE/COLLECTION/")
    keys = Keys(backends.records)
    if keys.list():
        print(f"Keys    postil keys list --stack {name}")
    else:
        print(f"Key     {keys.create('first admin', 'default', 'admin')[1]}  (admin; it is not shown again)")
    print(f"Check   postil doctor --stack {name}")


def _check_credentials(account: Account) -> str:
    """Returns the region."""
    region = account.session.region_name
    if not region:
        raise SetupNeeded("No AWS region is set. Set AWS_REGION to the one to deploy in.")
    with translated("AWS"):
        number = account.client("sts").get_caller_identity()["Account"]
    print(f"Deploying to the account {number}, in {region}.", flush=True)
    return region


def _with_the_earlier_image(sam: Sam, stored: dict[str, str]) -> Sam:
    """A stack keeps a parameter that is left out, but `sam build` takes its default, so the image would not fit."""
    kept = {name: stored[name] for name in _IMAGE_PARAMETERS if stored.get(name) and sam.given(name) is None}
    return sam.with_parameters(**kept)


def _with_fitted_workers(sam: Sam, account: Account, stored: dict[str, str]) -> Sam:
    with translated("Lambda"):
        limits = account.client("lambda").get_account_settings()["AccountLimit"]
    # What other functions have reserved is not to be had.
    quota = limits.get("UnreservedConcurrentExecutions", limits["ConcurrentExecutions"])
    wanted = _wanted_workers(sam, stored)
    fitted = workers.fit(quota, wanted, must_share=sam.given("SharedWorkers") == "true")
    if fitted != workers.Workers(wanted, are_shared=False):
        sharing = ", which share every step" if fitted.are_shared else ""
        print(f"The account may run {quota} functions at once, so there are {fitted.total} workers{sharing}.")
        print(f"Large loads will be slower. {workers.RAISING}", flush=True)
    return sam.with_parameters(MaxWorkers=fitted.per_queue, SharedWorkers=str(fitted.are_shared).lower())


def _wanted_workers(sam: Sam, stored: dict[str, str]) -> int:
    """Like any parameter, it keeps its last value, unless a new account's quota chose that."""
    wanted = sam.given("MaxWorkers")
    if wanted is None and stored.get("SharedWorkers") != "true":
        wanted = stored.get("MaxWorkers")
    if wanted is None:
        return workers.DEFAULT_WORKERS
    if not wanted.isdecimal() or not 2 <= int(wanted) <= 1000:
        raise InvalidArgument("Give MaxWorkers a whole number from 2 to 1000.")
    return int(wanted)


def _make_way(name: str, account: Account) -> "StackTypeDef | None":
    """Returns the stack, if there is one to update."""
    stack = _described(name, account)
    # Such a stack is only a change set that was never carried out.
    if stack is None or stack["StackStatus"] == "REVIEW_IN_PROGRESS":
        return None
    status = stack["StackStatus"]
    if not _is_postil(stack):
        raise Conflict(f"The stack {name!r} is not Postil's, and deploying would replace it. Give another STACK.")
    if status == "ROLLBACK_COMPLETE":
        _delete_rolled_back(name, account)
        return None
    if status.endswith("_IN_PROGRESS"):
        raise Conflict(f"The stack {name!r} is busy ({status}). Wait for that to end.")
    if status in ("ROLLBACK_FAILED", "DELETE_FAILED", "UPDATE_ROLLBACK_FAILED"):
        raise Conflict(
            f"The stack {name!r} is stuck ({status}). Its events in CloudFormation's console name the cause."
        )
    return stack


def _explain_failure(name: str, account: Account) -> None:
    """Raises if there is more to say than SAM has."""
    stack = _described(name, account)
    if stack is None or "ROLLBACK" not in stack["StackStatus"]:
        return
    causes = _causes(name, account)
    if stack["StackStatus"] == "ROLLBACK_COMPLETE":
        _delete_rolled_back(name, account)
    if cap := _MEMORY_CAP.search(" ".join(causes)):
        raise SetupNeeded(
            f"This account allows a function only {cap[1]} MB, which no API tells beforehand. Ask AWS Support to raise "
            f"that, or add MemorySize={cap[1]} to PARAMETERS; shared workers need 1 GB even then. docs/deploying.md "
            "says more, under 'A new account'."
        )
    if causes:
        raise Unavailable(f"The stack's last change was rolled back. {causes[-1]}")


def _causes(name: str, account: Account) -> list[str]:
    """Why resources failed in the stack's last change, newest first."""
    causes: list[str] = []
    with translated("CloudFormation"):
        for page in account.cloudformation.get_paginator("describe_stack_events").paginate(StackName=name):
            for event in page["StackEvents"]:
                status, reason = event.get("ResourceStatus", ""), event.get("ResourceStatusReason", "")
                if event["LogicalResourceId"] == name and status in ("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS"):
                    return causes
                if status.endswith("_FAILED") and "cancelled" not in reason:
                    causes.append(f"{event['LogicalResourceId']}: {reason}")
    return causes


def _delete_rolled_back(name: str, account: Account) -> None:
    """Only a first deployment ends in this state. It holds no resources, and cannot be updated."""
    print(f"Deleting the empty stack {name!r}, which a failed first deployment left.", flush=True)
    with translated("CloudFormation"):
        account.cloudformation.delete_stack(StackName=name)
        account.cloudformation.get_waiter("stack_delete_complete").wait(StackName=name, WaiterConfig={"Delay": 3})


def _described(name: str, account: Account) -> "StackTypeDef | None":
    with translated("CloudFormation"):
        try:
            return account.cloudformation.describe_stacks(StackName=name)["Stacks"][0]
        except ClientError as error:
            if code_of(error) == "ValidationError":
                return None
            raise


def _is_postil(stack: "StackTypeDef") -> bool:
    return any(each["ParameterKey"] == "OcrLanguages" for each in stack.get("Parameters", []))
