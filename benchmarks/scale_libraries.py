"""The libraries of the scale benchmark. Each is built in a folder, unless an earlier run has left it there."""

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
RELEASE = Path(__file__).parents[1] / ".tools/releases/ad45395"
_PASSAGES = 1000
_BUILD_THEIRS = """
import pathlib, sys
from benchmarks.scale_libraries import Libraries
Libraries(pathlib.Path(sys.argv[1]), int(sys.argv[2])).build_ours()
"""


class Libraries:
    """The same rows, as this version stores them and as the release does. Each folder has a `store`."""

    def __init__(self, folder: Path, documents: int) -> None:
        self.documents = documents
        self.chunks = documents * synthetic.CHUNKS_PER_DOCUMENT
        self.ours = folder / f"ours-{documents}"
        self.the_releases = folder / "release" / self.ours.name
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
        # The release's own benchmark makes the same rows, from the same seeds, and lays them out its own way.
        # It runs on this environment's packages, since the release is installed without those for development.
        words = [sys.executable, "-P", "-c", _BUILD_THEIRS, str(self.the_releases.parent), str(self.documents)]
        source = os.pathsep.join([str(RELEASE / "source"), str(RELEASE / "source/layers/core")])
        self.the_releases.parent.mkdir(exist_ok=True)
        subprocess.run(words, env=os.environ | {"PYTHONPATH": source}, check=True)


def _is_built(folder: Path) -> bool:
    return (folder / "built").exists()


@contextmanager
def _building(folder: Path) -> Iterator[None]:
    """What an interrupted run left is thrown away."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield
    (folder / "built").touch()
