"""S3, DynamoDB, SQS and CloudFormation on loopback: moto, made atomic, counted, and slow or throttled on demand."""

import io
import json
import logging
import re
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Final, NamedTuple

import boto3
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from infra.cloud.shortcuts import moto_application, read_from_s3
from postil.storage.aws.account import Account

REGION: Final = "us-east-1"
ACCOUNT: Final = "123456789012"
DUMMY_KEY: Final = "testing"
_SIGNED_FOR = re.compile(r"/([\w-]+)/aws4_request")


class Operation(NamedTuple):
    service: str
    name: str
    """Such as `GetItem`. For S3, the HTTP method, or `LIST`."""


def environment(endpoint_url: str) -> dict[str, str]:
    """With these variables, a process reaches moto and nothing else."""
    return {
        "AWS_ENDPOINT_URL": endpoint_url,
        "AWS_ACCESS_KEY_ID": DUMMY_KEY,
        "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def account_at(endpoint_url: str) -> Account:
    return Account(boto3.Session(DUMMY_KEY, DUMMY_KEY, region_name=REGION), endpoint_url)


class LoopbackAws:
    def __init__(self, port: int = 0) -> None:
        self.latency = 0.0
        """Seconds added to each request. Requests wait side by side, as on a network."""
        self.throttles: Callable[[Operation], bool] = lambda _: False
        self.refuses: Callable[[Operation, Request], bool] = lambda *_: False
        self.observers: list[Callable[[Operation, Request, Response], None]] = []
        self._locks = {service: threading.RLock() for service in ("s3", "sqs", "dynamodb")}
        self._moto = moto_application()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", port, self._serve, threaded=True)
        self._server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.endpoint_url = f"http://127.0.0.1:{self._server.server_port}"
        self.account = account_at(self.endpoint_url)
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    @contextmanager
    def counting(self, *services: str) -> Iterator[Counter[Operation]]:
        """The requests made meanwhile; by default, those to storage, which leaves out the polling of queues."""
        counts: Counter[Operation] = Counter()

        def count(operation: Operation, *_: object) -> None:
            if operation.service in (services or ("s3", "dynamodb")):
                counts[operation] += 1

        self.observers.append(count)
        try:
            yield counts
        finally:
            self.observers.remove(count)

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        # Read before the lock is taken, so that a slow sender holds up nobody.
        body = request.get_data()
        environ = environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        environ.pop("HTTP_TRANSFER_ENCODING", None)
        operation = _operation_of(request)
        time.sleep(self.latency)
        with self._turn_of(operation):
            if self.throttles(operation):
                response = _failure(operation, "SlowDown" if operation.service == "s3" else "ThrottlingException", 503)
            elif self.refuses(operation, request):
                response = _failure(operation, "AccessDenied", 403)
            else:
                response = read_from_s3(request) or Response.from_app(self._moto, environ, buffered=True)
            for observe in self.observers:
                observe(operation, request, response)
        return response(environ, start_response)

    @contextmanager
    def _turn_of(self, operation: Operation) -> Iterator[None]:
        """moto is not atomic: two conditional puts can both win. But as on AWS, one service holds up no other."""
        services = [operation.service] if operation.service in self._locks else [*self._locks]
        if operation.service == "s3" and operation.name not in ("GET", "HEAD", "LIST"):
            # A write may send a notification.
            services.append("sqs")
        with ExitStack() as held:
            for service in services:
                held.enter_context(self._locks[service])
            yield


def _operation_of(request: Request) -> Operation:
    signed = _SIGNED_FOR.search(request.headers.get("Authorization", ""))
    service = signed[1] if signed else "s3"
    if service == "s3":
        return Operation(service, "LIST" if "list-type" in request.args else request.method)
    return Operation(service, request.headers.get("X-Amz-Target", "").rpartition(".")[2])


def _failure(operation: Operation, code: str, s3_status: int) -> Response:
    if operation.service == "s3":
        return Response(f"<Error><Code>{code}</Code><Message>{code}</Message></Error>", s3_status)
    body = json.dumps({"__type": code, "message": code})
    return Response(body, 400, content_type="application/x-amz-json-1.0")
