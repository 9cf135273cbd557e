"""haiku.rag-slim's default hybrid search. It is given Postil's passages, as the slim package has no converter."""

import asyncio
import json
import sys
import time
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path

from docling_core.types.doc import DoclingDocument
from haiku.rag.client import HaikuRAG
from haiku.rag.client.documents import DocumentImport
from haiku.rag.config import AppConfig
from haiku.rag.store.models import Chunk


async def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    model = {"provider": "openai", "name": "minilm", "vector_dim": 384, "base_url": job["endpoint"], "api_key": "none"}
    config = AppConfig.model_validate({"embeddings": {"model": model, "batch_size": 64}})
    imports = [
        DocumentImport(
            DoclingDocument(name=name),
            [
                Chunk(content=text, metadata={"page_numbers": [page] if page else [], "headings": titles})
                for text, page, titles in passages
            ],
            uri=name,
        )
        for name, passages in job["passages"].items()
    ]
    hits, texts, seconds = [], [], []
    async with HaikuRAG(folder / "haiku.lancedb", config, create=True) as library:
        await library.import_documents(imports)
        await library.vacuum()
        await library.search("warm up")
        for query, name in zip_longest(job["queries"], job.get("only_in", [])):
            only = None if name is None else "uri = '" + name.replace("'", "''") + "'"
            start = time.perf_counter()
            found = await library.search(query, limit=job["limit"], filter=only, include_images=False)
            seconds.append(time.perf_counter() - start)
            hits.append([(each.document_uri, next(iter(each.page_numbers), None)) for each in found])
            texts.append([(each.document_uri, each.content) for each in found])
    name = f"haiku.rag-slim {version('haiku.rag-slim')}"
    (folder / "answer.json").write_text(json.dumps({"name": name, "hits": hits, "texts": texts, "seconds": seconds}))


asyncio.run(main(Path(sys.argv[2])))
