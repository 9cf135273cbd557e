"""Passes connections on to a loopback port, which a container cannot reach itself."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def relaying(address: str, port: int) -> Iterator[int]:
    """Listens on `address` while the block runs, and yields the port there."""

    class Connection(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as target:
                answers = threading.Thread(target=_copy, args=[target, self.request], daemon=True)
                answers.start()
                _copy(self.request, target)
                answers.join()

    with socketserver.ThreadingTCPServer((address, 0), Connection) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65_536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
