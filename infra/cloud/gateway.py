"""An HTTP API in front of the api function: payload format 2.0, 30 seconds, 6 MB."""

import base64
import json
import logging
import secrets
import socket
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from infra.cloud.lambdas import MAX_PAYLOAD_BYTES, Failed, Fleet
from infra.cloud.template import Json

_log = logging.getLogger(__name__)


class Gateway:
    seconds = 30.0

    def __init__(self, port: int, at_once: int | None = None) -> None:
        """Past `at_once` requests, it refuses as AWS does when there is no function free. Otherwise they wait."""
        self.places = threading.Semaphore(at_once) if at_once else None
        self.throttled = 0
        self.fleet: Fleet | None = None
        self.server = make_server("127.0.0.1", port, self._serve, threaded=True)
        self.server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self._calls = ThreadPoolExecutor(64)

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if self.places and not self.places.acquire(blocking=False):
            self.throttled += 1
            return _refusal(503, "Service Unavailable")(environ, start_response)
        try:
            return self._answer(Request(environ))(environ, start_response)
        finally:
            if self.places:
                self.places.release()

    def _answer(self, request: Request) -> Response:
        event = event_of(request)
        # The real one routes by the host's name, so no other name ever reaches the function.
        if f"http://{request.host}".replace("localhost", "127.0.0.1") != self.url:
            return _refusal(403, "Forbidden")
        if len(json.dumps(event)) > MAX_PAYLOAD_BYTES:
            return _refusal(413, "Request Entity Too Large")
        try:
            name, answer = self._calls.submit(self._invoke, event).result(self.seconds)
        except TimeoutError:
            return _refusal(503, "Service Unavailable")
        except Failed as error:
            _log.warning("%s", error)
            return _refusal(500, "Internal Server Error")
        if len(json.dumps(answer)) > MAX_PAYLOAD_BYTES:
            return _refusal(500, "Internal Server Error")
        body = base64.b64decode(answer["body"]) if answer.get("isBase64Encoded") else answer.get("body", "")
        headers = [*answer.get("headers", {}).items(), *(("Set-Cookie", each) for each in answer.get("cookies", []))]
        return Response(body, answer["statusCode"], [*headers, ("X-Instance", name)])

    def _invoke(self, event: Json) -> tuple[str, Json]:
        assert self.fleet is not None
        with self.fleet.instance() as instance:
            return instance.name, instance.invoke(event)


def event_of(request: Request) -> Json:
    headers = {name.lower(): value for name, value in request.headers}
    cookies, body = headers.pop("cookie", None), request.get_data()
    is_text = request.mimetype == "application/json" and body.decode(errors="replace").encode() == body
    http = {"method": request.method, "path": request.path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": request.path,
        "rawQueryString": request.query_string.decode(),
        **({"cookies": cookies.split("; ")} if cookies else {}),
        "headers": headers | {"x-forwarded-proto": "http", "x-forwarded-port": request.host.rpartition(":")[2]},
        "requestContext": {
            "http": http,
            "requestId": secrets.token_hex(8),
            "stage": "$default",
            "timeEpoch": int(time.time() * 1000),
        },
        "body": body.decode() if is_text else base64.b64encode(body).decode(),
        "isBase64Encoded": not is_text,
    }


def _refusal(status: int, message: str) -> Response:
    return Response(json.dumps({"message": message}), status, content_type="application/json")
