"""Functions as processes, each under the Lambda Runtime Interface Emulator that comes with the SAM CLI."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Final

import psutil

from infra.cloud.aws import environment
from infra.cloud.template import Function, Json

PROJECT: Final = Path(__file__).parents[2]
MAX_PAYLOAD_BYTES: Final = 6 * 1024 * 1024

Runtime = Callable[[Function], tuple[list[str], dict[str, str]]]
"""Gives the command that runs a function, and its variables beyond those of the template."""


class Failed(Exception):
    """The function raised, crashed or ran out of time."""


def emulator() -> Path:
    name = f"aws-lambda-rie-{'x86_64' if platform.machine() == 'x86_64' else 'arm64'}"
    found = next(PROJECT.glob(f".tools/sam/lib/*/site-packages/samcli/local/rapid/{name}"), None)
    if found is None or sys.platform != "linux":
        sys.exit("The Lambda emulator runs on Linux, and comes with the SAM CLI, which `make cloud` installs.")
    found.chmod(0o755)
    return found


def variables_of(function: Function, endpoint_url: str) -> dict[str, str]:
    return {
        **function.variables,
        **environment(endpoint_url),
        "AWS_ACCESS_KEY_ID": function.name,
        "AWS_LAMBDA_FUNCTION_NAME": function.name,
        "AWS_LAMBDA_FUNCTION_TIMEOUT": str(function.timeout),
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(function.megabytes),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


@contextmanager
def reserved_ports(count: int) -> Iterator[list[int]]:
    """Bound but not listening: Linux lets a server take them, and gives them to nobody who asks for any port.

    A listening socket would also live on for a moment in a child that another thread forks, and pass for the server.
    """
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            each.bind(("127.0.0.1", 0))
        yield [each.getsockname()[1] for each in sockets]


class Instance:
    """One execution environment. It starts with its first invocation, and takes one at a time."""

    def __init__(self, name: str, command: Sequence[str], variables: dict[str, str], log: Path) -> None:
        self.name, self.log, self._command = name, log, command
        self.temporary = log.with_suffix(".tmp")
        """Its /tmp, which outlasts a crash as Lambda's does."""
        self.temporary.mkdir(exist_ok=True)
        self._variables = variables | {"TMPDIR": str(self.temporary)}
        self.process: subprocess.Popen[bytes] | None = None
        self._is_closed, self._starting, self._reserved = False, threading.Lock(), ExitStack()
        self._port, self._runtime_port = self._reserved.enter_context(reserved_ports(2))
        self.busy_seconds = 0.0

    def invoke(self, event: Json) -> Any:
        self._start()
        connection, began = HTTPConnection("127.0.0.1", self._port), time.monotonic()
        try:
            connection.request("POST", "/2015-03-31/functions/function/invocations", json.dumps(event))
            answer = json.loads(connection.getresponse().read())
        except (OSError, HTTPException, ValueError) as error:
            self.kill()
            raise Failed(f"{self.name} crashed or timed out; see {self.log}") from error
        finally:
            connection.close()
            self.busy_seconds += time.monotonic() - began
        if isinstance(answer, dict) and "errorType" in answer:
            raise Failed(f"{self.name}: {answer}")
        return answer

    def kill(self) -> None:
        """As Lambda ends an environment: with no chance to clean up. The next invocation gets a new one."""
        with self._starting:
            if process := self.process:
                family = []
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    # Stopped first, so that it cannot start a runtime after its children were listed.
                    parent.suspend()
                    family = [*parent.children(recursive=True), parent]
                for member in family:
                    with suppress(psutil.Error):
                        member.kill()
                process.wait()
                self.process = None

    def close(self) -> None:
        self._is_closed = True
        self.kill()
        self._reserved.close()
        shutil.rmtree(self.temporary, ignore_errors=True)

    def _start(self) -> None:
        with self._starting:
            if self._is_closed:
                raise Failed(f"{self.name} has been shut down")
            if self.process is None:
                # Without both addresses, the emulator listens on every interface.
                addresses = [
                    *("--runtime-interface-emulator-address", f"127.0.0.1:{self._port}"),
                    *("--runtime-api-address", f"127.0.0.1:{self._runtime_port}"),
                ]
                with self.log.open("ab") as log:
                    process = subprocess.Popen(
                        [emulator(), *addresses, "--log-level", "error", *self._command],
                        cwd=PROJECT,
                        env=self._variables,
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                    )
                if not _comes_to_listen(process, self._port):
                    raise Failed(f"The emulator of {self.name} did not start; see {self.log}")
                self.process = process


def _comes_to_listen(process: subprocess.Popen[bytes], port: int) -> bool:
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        time.sleep(0.01)
    return False


def from_checkout(function: Function) -> tuple[list[str], dict[str, str]]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "POSTIL_"))}
    # On AWS, the workers do not share the API's cores.
    yielding = [] if function.name == "api" else ["/usr/bin/env", "nice", "-n", "15"]
    return [*yielding, sys.executable, "-m", "awslambdaric", function.handler], inherited


class Fleet:
    """A function's instances. The first `in_turn` of them take turns; the others start only when those are busy."""

    def __init__(
        self, function: Function, endpoint_url: str, logs: Path, runtime: Runtime, size: int, in_turn: int
    ) -> None:
        command, variables = runtime(function)
        variables |= variables_of(function, endpoint_url)
        names = [f"{function.name}-{number}" for number in range(size)]
        self.function = function
        self.instances = [Instance(name, command, variables, logs / f"{name}.log") for name in names]
        self._turns, self._spares = deque(self.instances[:in_turn]), self.instances[in_turn:]
        self._busy: set[Instance] = set()
        self._freed = threading.Condition()

    @contextmanager
    def instance(self) -> Iterator[Instance]:
        with self._freed:
            self._freed.wait_for(lambda: len(self._busy) < len(self.instances))
            chosen = next(each for each in [*self._turns, *self._spares] if each not in self._busy)
            self._busy.add(chosen)
            self._turns.rotate(-1)
        try:
            yield chosen
        finally:
            with self._freed:
                self._busy.remove(chosen)
                self._freed.notify()
