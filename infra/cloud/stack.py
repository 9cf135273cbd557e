"""The whole hosted stack, on loopback."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from werkzeug.wrappers import Request

from infra.cloud import resources
from infra.cloud.aws import LoopbackAws, Operation
from infra.cloud.feeder import Feeder
from infra.cloud.gateway import Gateway
from infra.cloud.lambdas import Failed, Fleet, Runtime, emulator, from_checkout
from infra.cloud.permissions import Permissions
from infra.cloud.template import Json, Template
from postil.application.store import Store
from postil.server.auth.keys import Keys
from postil.settings import Settings
from postil.wiring import stack_backends

_INSTANCES = {"api": 10, "intake": 2, "extract": 2, "ocr": 2, "embed": 2, "index": 2}
_SWEEP_SECONDS = 60

_log = logging.getLogger(__name__)


class Cloud:
    def __init__(
        self,
        logs: Path,
        port: int = 0,
        parameters: Json | None = None,
        runtime: Runtime = from_checkout,
        name: str = "postil",
        api_slack: int = 0,
        at_once: int | None = None,
    ) -> None:
        """moto's state is the process's, so each stack in one process needs its own `name`.

        On AWS each instance has its own cores. Here ten that start at once share a few, and may need `api_slack` more
        seconds than AWS allows a request.
        """
        emulator()
        logs.mkdir(parents=True, exist_ok=True)
        self.aws, self.gateway = LoopbackAws(), Gateway(port, at_once)
        self.template = Template(name, self.aws.endpoint_url, parameters)
        self.stack = resources.create(self.template, self.aws.account, self.gateway.url)
        self.permissions = Permissions(self.template)
        self.aws.refuses = self.permissions.refuses
        self.store = Store(Settings(stack=self.stack.name), stack_backends(self.stack))
        self.keys = Keys(self.store.backends.records)
        self.mcp_url, self.key = f"{self.gateway.url}/mcp", self.keys.create("first admin", "default", "admin")[1]
        functions = dict(self.template.functions)
        functions["api"] = replace(functions["api"], timeout=functions["api"].timeout + api_slack)
        self.gateway.seconds += api_slack
        self.fleets = {
            name: Fleet(
                function, self.aws.endpoint_url, logs, runtime, _INSTANCES[name], in_turn=2 if name == "api" else 1
            )
            for name, function in functions.items()
        }
        self.gateway.fleet = self.fleets["api"]
        self.feeders = [Feeder(fleet, self.stack) for fleet in self.fleets.values() if fleet.function.queues]
        self.aws.observers.append(self._wake_feeders)
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        jobs: list[Callable[[], None]] = [partial(self.gateway.server.serve_forever, 0.1), self._keep_sweeping]
        jobs += [partial(feeder.run, self._stop) for feeder in self.feeders for _ in feeder.fleet.instances]
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self.gateway.server.shutdown()
        for feeder in self.feeders:
            feeder.woken.set()
        for fleet in self.fleets.values():
            for instance in fleet.instances:
                instance.close()
        for thread in self._threads:
            thread.join(10)
        self.aws.close()

    def sweep(self) -> None:
        with self.fleets["intake"].instance() as instance:
            instance.invoke({"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}})

    def _keep_sweeping(self) -> None:
        while not self._stop.is_set():
            try:
                self.sweep()
            except Failed as error:
                if not self._stop.is_set():
                    _log.warning("The sweep failed: %s", error)
            self._stop.wait(_SWEEP_SECONDS)

    def _wake_feeders(self, operation: Operation, request: Request, _: object) -> None:
        queue = None
        if operation.name.startswith("SendMessage"):
            with suppress(KeyError, TypeError):
                queue = request.get_json(force=True, silent=True)["QueueUrl"].rpartition("/")[2]  # type: ignore[index]
        elif (
            operation.service == "s3" and request.method in ("PUT", "POST", "DELETE") and "/store/" not in request.path
        ):
            queue = f"{self.stack.name}-inbox"
        for feeder in self.feeders:
            if queue in feeder.fleet.function.queues:
                feeder.woken.set()
