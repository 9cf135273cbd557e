"""Work that many tests would repeat with the same input is done once in each process of a run."""

import gc
import hashlib
import json
import threading
import weakref
from functools import cache

import httpcore2
import pytest
from cachetools import LRUCache, cached
from jsonschema import Draft202012Validator

_MODEL_OUTPUT_BYTES = 200 * 2**20


def pytest_collection_finish():
    # What is imported by now stays for good, so no collection needs to look through it again.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session", autouse=True)
def _clients_share_their_preparations():
    """Each new client would read the system's certificates, and check every tool's schema against the standard."""
    check = Draft202012Validator.check_schema

    @cache
    def check_once(text, **options):
        check(json.loads(text), **options)

    def check_schema(schema, **options):
        check_once(json.dumps(schema), **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Draft202012Validator, "check_schema", staticmethod(check_schema))
        patch.setattr(httpcore2, "default_ssl_context", cache(httpcore2.default_ssl_context))
        yield


@pytest.fixture(scope="session", autouse=True)
def _models_run_once_on_each_input():
    """The real models read and embed the same few samples in hundreds of tests."""
    # Postil has switched its telemetry off by now.
    from onnxruntime import InferenceSession

    def key_of(session, names, feed):
        inputs = [(name, each.shape, hashlib.sha1(each.tobytes()).digest()) for name, each in feed.items()]
        return weakref.ref(session), tuple(names or ()), *inputs

    outputs = LRUCache(_MODEL_OUTPUT_BYTES, getsizeof=lambda arrays: sum(each.nbytes for each in arrays))
    run_once = cached(outputs, key_of, threading.Lock())(InferenceSession.run)

    def run(session, names, feed, options=None):
        # A run with options is made for what it does besides, such as freeing memory.
        if options is not None:
            return run_once.__wrapped__(session, names, feed, options)
        return [each.copy() for each in run_once(session, names, feed)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(InferenceSession, "run", run)
        yield
