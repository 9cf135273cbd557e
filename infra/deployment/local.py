"""`make sam-invoke` and `make sam-api`: functions in containers, on `make cloud` if it runs, or else on a stack."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from infra.deployment.relay import relaying
from infra.deployment.sam import Sam, check_docker, docker
from postil.errors import NotFound, PostilError, Unavailable
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack


@dataclass(frozen=True)
class _Target:
    sam: Sam
    stack: Stack


def invoke(sam: Sam, stack: str, cloud: Path, function: str, event: Path) -> None:
    with _target(sam, stack, cloud) as target:
        addressed = event.read_text().replace(":postil-", f":{target.stack.name}-")
        _run(target, "invoke", f"{function.capitalize()}Function", "--event", "-", stdin=addressed)


def serve_api(sam: Sam, stack: str, cloud: Path) -> None:
    with _target(sam, stack, cloud) as target:
        _run(target, "start-api", "--host", "127.0.0.1", "--warm-containers", "LAZY")


def _run(target: _Target, *words: str, stdin: str | None = None) -> None:
    stack = target.stack
    # `sam local` cannot resolve the template's references to resources.
    values = {
        "STACK_NAME": stack.name,
        "STACK_BUCKET": stack.bucket,
        "STACK_TABLE": stack.table,
        "STACK_DEAD_LETTERS": stack.dead_letter_url,
        "STACK_SHARED_WORKERS": str(stack.shares_workers).lower(),
    }
    target.sam.run("build")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "variables.json")
        path.write_text(json.dumps({"Parameters": values}))
        region = str(stack.account.session.region_name)
        target.sam.run("local", *words, "--env-vars", str(path), "--region", region, stdin=stdin)


@contextmanager
def _target(sam: Sam, stack: str, cloud: Path) -> Iterator[_Target]:
    check_docker()
    if not (cloud / "stack.json").exists():
        try:
            deployed = Stack.named(stack, Account())
        except PostilError as error:
            raise NotFound(f"Run `make cloud` in another terminal, or use a deployed stack. {error.message}") from None
        print(f"`make cloud` is not running, so this works on the deployed stack {stack!r}.", flush=True)
        yield _Target(sam, deployed)
        return

    # Importing this loads moto, which only `make cloud` installs.
    from infra.cloud.aws import account_at, environment

    facts = json.loads((cloud / "stack.json").read_text())
    own_url = facts["endpoint_url"]
    try:
        emulated = Stack.named(facts["stack"], account_at(own_url))
    except Unavailable:
        raise NotFound(f"The `make cloud` that wrote {cloud}/stack.json has ended. Run it again.") from None
    # SAM hands its own credentials to the containers, so it must not find the developer's.
    variables = {name: value for name, value in sam.variables.items() if not name.startswith(("AWS_", "POSTIL_"))}
    with _reachable_from_containers(own_url) as url:
        sam = replace(sam, variables=variables | environment(url))
        yield _Target(sam.with_parameters(EndpointUrl=url), emulated)


@contextmanager
def _reachable_from_containers(loopback_url: str) -> Iterator[str]:
    """By the bridge's own address, which a browser on this machine can reach too when it follows a signed link."""
    port = urlsplit(loopback_url).port or 80
    bridge = docker("network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Gateway}}")
    if not bridge:
        raise Unavailable("Docker's network `bridge` has no gateway, so its containers cannot reach `make cloud`.")
    with ExitStack() as stack:
        try:
            url = f"http://{bridge}:{stack.enter_context(relaying(bridge, port))}"
        except OSError:
            # Docker Desktop's bridge lies in a virtual machine, which forwards this name to loopback.
            url = f"http://host.docker.internal:{port}"
        yield url
