"""The plain way: sentence-transformers on torch, chunks of 1,000 characters, dense search only.

job FOLDER | add FILE STORE | search STORE QUERY
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pypdfium2
from sentence_transformers import SentenceTransformer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
try:
    model = SentenceTransformer(NAME, local_files_only=True)
except OSError:
    model = SentenceTransformer(NAME)


def embedded(paths: list[Path]) -> tuple[list[tuple[str, int | None]], np.ndarray]:
    places, texts = [], []
    for path in paths:
        if path.suffix == ".pdf":
            pages = {
                at + 1: page.get_textpage().get_text_range() for at, page in enumerate(pypdfium2.PdfDocument(path))
            }
        else:
            pages = {None: path.read_text()}
        for page, text in pages.items():
            for start in range(0, len(text), 1000):
                places.append((path.name, page))
                texts.append(text[start : start + 1000])
    return places, model.encode(texts, normalize_embeddings=True)


def nearest(vectors: np.ndarray, query: str, limit: int) -> list[int]:
    return np.argsort(-(vectors @ model.encode(query, normalize_embeddings=True)))[:limit].tolist()


match sys.argv[1:]:
    case ["job", folder]:
        job = json.loads(Path(folder, "job.json").read_text())
        places, vectors = embedded([Path(each) for each in job["files"]])
        hits = [[places[row] for row in nearest(vectors, query, job["limit"])] for query in job["queries"]]
        Path(folder, "answer.json").write_text(json.dumps({"name": "baseline", "hits": hits}))
    case ["add", file, store]:
        start = time.perf_counter()
        np.save(store, embedded([Path(file)])[1])
        print(time.perf_counter() - start)
    case ["search", store, query]:
        print(nearest(np.load(store), query, 10))
