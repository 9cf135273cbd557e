import pytest


@pytest.fixture(autouse=True)
def without_gathering(monkeypatch):
    monkeypatch.setattr("postil.ingest.writer._GATHER_SECONDS", 0)
