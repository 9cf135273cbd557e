from tests.support.samples import BEES, KILN


def test_a_document_is_added_found_read_and_removed(on_each_store):
    kiln = on_each_store.add(KILN)["document_id"]
    on_each_store.add(BEES)
    assert on_each_store.search("firing stoneware")[0]["document_id"] == kiln
    assert "1260 degrees" in on_each_store.read(kiln)
    on_each_store.call("knowledge-remove", document_id=kiln, confirm=True)
    assert kiln not in [hit["document_id"] for hit in on_each_store.search("firing stoneware")]
