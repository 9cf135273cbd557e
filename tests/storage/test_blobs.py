import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from postil.storage.blobs import MissingBlob


def test_what_is_put_comes_back_whole_in_ranges_and_streamed(blobs, tmp_path):
    content = random.Random(1).randbytes(6 * 1024 * 1024)
    (tmp_path / "file").write_bytes(content)
    for key, source in {
        "w/bytes": content,
        "w/file": tmp_path / "file",
        "w/pieces": [content[:9], content[9:]],
    }.items():
        blobs.put(key, iter(source) if isinstance(source, list) else source)
        assert blobs.get(key) == content
        assert blobs.head(key).size == len(content)
    assert blobs.get_range("w/file", 5, 12) == content[5:12]
    assert b"".join(blobs.stream("w/file")) == content


def test_a_put_replaces_and_may_be_empty(blobs):
    blobs.put("w/a", b"old")
    blobs.put("w/a", b"")
    assert blobs.get("w/a") == b""


def test_a_put_that_breaks_off_leaves_the_old_content(blobs):
    def broken():
        yield b"new"
        raise RuntimeError("cut off")

    blobs.put("w/a", b"old")
    with pytest.raises(RuntimeError, match="cut off"):
        blobs.put("w/a", broken())
    assert blobs.get("w/a") == b"old"


def test_a_missing_blob_is_an_error_to_read_and_none_to_delete(blobs):
    assert blobs.head("w/none") is None
    blobs.delete("w/none")
    blobs.delete_under("w/none")
    for read in (blobs.get, lambda key: blobs.get_range(key, 0, 1), lambda key: list(blobs.stream(key))):
        with pytest.raises(MissingBlob):
            read("w/none")


def test_a_prefix_is_made_of_whole_segments(blobs):
    for key in ("w/a/1", "w/a/deep/2", "w/ab/3", "w2/a/4"):
        blobs.put(key, b"x")
    assert sorted(blob.key for blob in blobs.list("w/a")) == ["w/a/1", "w/a/deep/2"]
    blobs.delete_under("w/a")
    assert [blob.key for blob in blobs.list("w")] == ["w/ab/3"]
    assert blobs.get("w2/a/4") == b"x"


def test_several_may_delete_the_same_folder_at_once(folder_blobs):
    for turn in range(20):
        for number in range(30):
            folder_blobs.put(f"w/{turn}/{number}/parts/a", b"a")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(folder_blobs.delete_under, [f"w/{turn}"] * 4))
    assert list(folder_blobs.list("w")) == []
