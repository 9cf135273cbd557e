"""What Postil is measured against. Each peer runs in its own environment, and is given its job as a JSON file."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from benchmarks.measuring import scratch
from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from tests.support.http import listening

HERE = Path(__file__).parent
_PYTHONS = {
    "haiku_rag": ".tools/haiku/bin/python",
    "baseline": ".venv-models/bin/python",
    "same_model": ".venv-models/bin/python",
}


def command(peer: str, *words: object) -> list[str]:
    if not (python := HERE.parents[1] / _PYTHONS[peer]).exists():
        sys.exit(f"{python} is missing. `make bench` installs it.")
    return [str(python), "-P", str(HERE / f"{peer}.py"), *map(str, words)]


def run(peer: str, job: dict[str, Any]) -> dict[str, Any]:
    """The answer has `hits` (for each query, its filenames and pages) and `seconds` (for each query)."""
    with scratch() as folder, _embeddings() as endpoint:
        (folder / "job.json").write_text(json.dumps(job | {"endpoint": endpoint}))
        variables = os.environ | {"LOGFIRE_SEND_TO_LOGFIRE": "false", "LOGFIRE_IGNORE_NO_CONFIG": "1"}
        subprocess.run(command(peer, "job", folder), env=variables, check=True)
        return dict(json.loads((folder / "answer.json").read_text()))


@contextmanager
def _embeddings() -> Iterator[str]:
    """Postil's model, behind OpenAI's interface, on loopback."""

    async def embed(request: Request) -> JSONResponse:
        texts = (await request.json())["input"]
        vectors = embedder_for(DEFAULT_MODEL).embed_passages([texts] if isinstance(texts, str) else texts)
        data = [{"object": "embedding", "index": at, "embedding": each} for at, each in enumerate(vectors.tolist())]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return JSONResponse({"object": "list", "model": "minilm", "data": data, "usage": usage})

    with listening(Starlette(routes=[Route("/v1/embeddings", embed, methods=["POST"])])) as address:
        yield f"{address}/v1"
