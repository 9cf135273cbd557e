"""The libraries of the scale benchmark. Each is built in a folder, unless an earlier run has left it there."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import material, synthetic
from postil.application.store import Store
from postil.catalog.state import Generation
from postil.embedding.embedders import Vectors
from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.index.table import TableWriter
from postil.settings import Settings
from postil.wiring import Workspace

TABLE = "synthetic"
RELEASE = Path(__file__).parents[1] / ".tools/releases/4afa291"
_PASSAGES = 1000


class Libraries:
    """The same rows, as this version stores them and as the release does. Each folder has a `store`."""

    def __init__(self, folder: Path, documents: int) -> None:
        self.documents = documents
        self.chunks = documents * synthetic.CHUNKS_PER_DOCUMENT
        self.ours, self.the_releases = folder / f"ours-{documents}", folder / f"release-{documents}"
        self._embedded = folder / "passages.npy"

    @cached_property
    def workspace(self) -> Workspace:
        return Store(Settings(store=str(self.ours / "store"))).workspace()

    def content(self) -> tuple[list[str], Vectors]:
        passages = [material.page(number, 130) for number in range(_PASSAGES)]
        if not self._embedded.exists():
            np.save(self._embedded, embedder_for(DEFAULT_MODEL).embed_passages(passages))
        return synthetic.perturbed(passages, np.load(self._embedded), self.chunks)

    def build_ours(self) -> None:
        if _is_built(self.ours):
            return
        with _building(self.ours):
            table = TableWriter(self.workspace.writer.location, TABLE)
            empty = Generation(id=TABLE, model=DEFAULT_MODEL)
            synthetic.register(self.workspace, self.documents, synthetic.in_use(table, empty, *self.content()))

    def build_the_releases(self) -> None:
        if not (RELEASE / ".installed").exists():
            sys.exit(f"{RELEASE} is missing. `make bench` installs it.")
        if _is_built(self.the_releases):
            return
        script = Path(__file__).with_name("write_with_release.py")
        commits = json.dumps(synthetic.commits(self.chunks))
        with _building(self.the_releases):
            words = [script, self.workspace.writer.location.uri, self.the_releases / "store", commits]
            variables = os.environ | {"PYTHONPATH": str(RELEASE / "source")}
            subprocess.run([RELEASE / "bin/python", "-P", *map(str, words)], env=variables, check=True)


def _is_built(folder: Path) -> bool:
    return (folder / "built").exists()


@contextmanager
def _building(folder: Path) -> Iterator[None]:
    """What an interrupted run left is thrown away."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield
    (folder / "built").touch()
