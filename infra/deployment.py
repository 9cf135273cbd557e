"""What `make deploy` does before and after SAM: python -m infra.deployment check|report|variables STACK"""

import json
import re
import sys

from postil.application.store import Store
from postil.errors import PostilError
from postil.server.auth.keys import Keys
from postil.settings import load_settings
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack


def check(name: str) -> None:
    # The bucket's name is the stack's, the account's number and the region, and may have 63 characters.
    if not re.fullmatch(r"[a-z][a-z0-9-]{2,31}", name):
        sys.exit("STACK names a bucket too, so give it 3 to 32 of a-z, 0-9 and '-', starting with a letter.")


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


def variables(name: str) -> None:
    """For `sam local`, which cannot resolve the template's references."""
    stack = Stack.named(name, Account())
    values = {"NAME": name, "BUCKET": stack.bucket, "TABLE": stack.table, "DEAD_LETTERS": stack.dead_letter_url}
    print(json.dumps({"Parameters": {f"STACK_{key}": value for key, value in values.items()}}))


if __name__ == "__main__":
    try:
        {"check": check, "report": report, "variables": variables}[sys.argv[1]](sys.argv[2])
    except PostilError as error:
        sys.exit(error.message)
