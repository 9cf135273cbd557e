"""Pages, pictures and word boxes of stored files. Child processes decode them, and wait for the next request.

A decoder that a file crashes, stalls or takes over thus costs one request, and was given none of the server's keys.
The children are reached by pipes alone, since Lambda has no shared memory.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from postil import errors
from postil.errors import LimitExceeded, Unavailable, Unreadable
from postil.settings import Settings
from postil.text.model import Box, Original, Word

MAX_SECONDS = 25
"""For one request. An HTTP API on AWS gives up after 30."""
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "HOME", "TMPDIR", "TEMP", "LANG")
_MAX_CHILDREN = 3
_PAGES_AT_ONCE = 100
"""Few enough for one request's time, however long the file."""
_PATIENCE_SECONDS = 0.5
"""A request waits this long for a busy child before it starts another, which takes about as long."""
_REMEDY = "Its text can still be read with knowledge-read."


class Encoded(NamedTuple):
    data: bytes
    media_type: str


def page_image(
    format_name: str, original: Original, page: int, dpi: int, max_bytes: int, as_jpeg: bool, marks: Sequence[Box] = ()
) -> Encoded:
    """The boxes of `marks` are highlighted."""
    media_type, data = _ask_about(
        "page_image", format_name, original, page=page, dpi=dpi, max_bytes=max_bytes, as_jpeg=as_jpeg, marks=list(marks)
    )
    return Encoded(data, media_type)


def picture(data: bytes, max_bytes: int) -> Encoded:
    media_type, encoded = _children.ask({"task": "picture", "max_bytes": max_bytes}, data)
    return Encoded(encoded, media_type)


def page_sizes(format_name: str, original: Original, pages: Sequence[int]) -> list[tuple[float, float]]:
    """Widths and heights in points, as displayed."""
    sizes = []
    for first in range(0, len(pages), _PAGES_AT_ONCE):
        sizes += _ask_about("page_sizes", format_name, original, pages=list(pages[first : first + _PAGES_AT_ONCE]))[0]
    return [(width, height) for width, height in sizes]


def words(format_name: str, original: Original, page: int) -> list[Word]:
    """Those of the page's own text layer."""
    found, _ = _ask_about("words", format_name, original, page=page)
    return [Word(text, (left, top, right, bottom)) for text, left, top, right, bottom in found]


def warm_up() -> None:
    _children.ask({"task": "warm_up"}, b"")


def _ask_about(task: str, format_name: str, original: Original, **arguments: Any) -> tuple[Any, bytes]:
    limits = {name: getattr(original.settings, name) for name in Settings.model_fields if name.startswith("max_")}
    file = {"path": str(original.path.absolute()), "filename": original.filename, "limits": limits}
    return _children.ask({"task": task, "format_name": format_name, "original": file, **arguments}, b"")


class _Child:
    def __init__(self) -> None:
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        variables |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-m", "postil.formats.display_process"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, start_new_session=True
        )
        self._is_late = False

    def ask(self, request: dict[str, Any], data: bytes) -> tuple[dict[str, Any], bytes]:
        """Each way goes a line of JSON, and then as many bytes as it announces."""
        assert self.process.stdin and self.process.stdout
        timer = threading.Timer(MAX_SECONDS, self._give_up)
        timer.start()
        try:
            with suppress(OSError, ValueError):
                self.process.stdin.writelines([json.dumps({**request, "size": len(data)}).encode(), b"\n", data])
                self.process.stdin.flush()
                answer = json.loads(self.process.stdout.readline())
                attached = self.process.stdout.read(answer["size"])
                if len(attached) == answer["size"]:
                    return answer, attached
        finally:
            timer.cancel()
            timer.join()
        if self._is_late:
            raise LimitExceeded(f"The page or picture takes over {MAX_SECONDS} seconds to draw. {_REMEDY}")
        raise Unreadable(f"The page or picture crashed the program that draws it. {_REMEDY}")

    def _give_up(self) -> None:
        self._is_late = True
        self.process.kill()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


class _Children:
    def __init__(self) -> None:
        self._idle: queue.LifoQueue[_Child] = queue.LifoQueue()
        self._living: set[_Child] = set()
        self._lock = threading.Lock()

    def ask(self, request: dict[str, Any], data: bytes) -> tuple[Any, bytes]:
        child = self._take()
        try:
            answer, attached = child.ask(request, data)
        except BaseException:
            self._end(child)
            raise
        self._idle.put(child)
        if "error" in answer:
            raise errors.from_json(answer["error"])
        return answer["result"], attached

    def end_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._end(self._idle.get_nowait())

    def _take(self) -> _Child:
        for _ in range(round(MAX_SECONDS / _PATIENCE_SECONDS) + 1):
            try:
                child = self._idle.get(block=bool(self._living), timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                if started := self._start():
                    return started
                continue
            if child.process.poll() is None:
                return child
            self._end(child)
        raise Unavailable("Other pages are taking the server's time. Try again.")

    def _start(self) -> _Child | None:
        with self._lock:
            if len(self._living) >= _MAX_CHILDREN:
                return None
            child = _Child()
            self._living.add(child)
            return child

    def _end(self, child: _Child) -> None:
        child.close()
        self._living.discard(child)


_children = _Children()
end_idle_children = atexit.register(_children.end_idle)
