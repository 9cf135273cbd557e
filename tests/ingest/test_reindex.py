import shutil

import pytest

from postil.application.store import Store
from postil.catalog.migrations import FORMAT_VERSION
from postil.errors import Conflict, SetupNeeded
from postil.ingest.reindex import Reindex
from postil.models import DEFAULT_MODEL
from postil.storage.records import SYSTEM
from tests.support.samples import BEES, KILN, TIDES


def reindex(client, model=DEFAULT_MODEL, **options):
    space = client.workspace
    return Reindex(space.catalog, space.tasks, space.writer, model, 2).run(**options)


def test_a_lost_index_is_an_error_and_is_rebuilt_from_the_documents(postil, tmp_path):
    postil.add(KILN, metadata={"room": 1})
    postil.add(BEES)
    postil.drain()
    before = postil.search("stoneware", metadata={"room": 1})
    postil.workspace.__dict__.pop("searcher")
    shutil.rmtree(tmp_path / "store/blobs/default/index")
    outage = postil.refusal("knowledge-search", query="stoneware")
    assert (outage.code, "postil reindex" in outage.message) == ("unavailable", True)

    assert reindex(postil) == 2
    assert postil.search("stoneware", metadata={"room": 1}) == before != []


def test_adds_and_removals_during_a_reindex_reach_the_new_index(postil):
    kiln = postil.add(KILN)
    postil.add(BEES)

    def meanwhile(done, total):
        assert postil.search("queen bee")
        postil.add(TIDES)
        postil.call("knowledge-remove", document_id=kiln["document_id"], confirm=True)

    assert reindex(postil, progress=meanwhile) == 2
    assert [len(postil.search(query)) for query in ("stoneware", "queen bee", "harbour")] == [0, 1, 1]


def test_a_model_that_cannot_be_loaded_leaves_the_index_as_it_was(postil, tmp_path):
    postil.add(KILN)
    (tmp_path / "no-model").mkdir()
    with pytest.raises(SetupNeeded):
        reindex(postil, str(tmp_path / "no-model"))
    assert postil.call("knowledge-status")["model"] == DEFAULT_MODEL
    assert postil.search("stoneware")


def test_a_store_of_a_newer_format_is_refused(idle):
    idle.store.backends.records.put(f"{SYSTEM}/meta", "format", {"version": FORMAT_VERSION + 1})
    with pytest.raises(Conflict, match="Upgrade Postil"):
        Store(idle.store.settings)
