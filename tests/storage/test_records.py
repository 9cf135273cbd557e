from concurrent.futures import ThreadPoolExecutor

import pytest

from postil.errors import LimitExceeded, Unavailable
from postil.storage.lease import Lease
from postil.storage.records import MAX_VALUE_BYTES, Stale


def keys(found):
    return [record.key for record in found]


def test_json_comes_back_as_it_was_put(records):
    value = {"text": 'o\'neill "鍵" \0 😀', "empty": "", "whole": 2**53, "part": 0.1, "list": [None, True, {}]}
    version = records.put("w/p", "k", value)
    found = records.get("w/p", "k")
    assert (found.key, found.value, found.version) == ("k", value, version)
    assert records.get("w/p", "other") is None
    assert records.get("w/other", "k") is None


def test_a_put_or_delete_holds_only_at_the_expected_version(records):
    first = records.put("w/p", "k", {"n": 1}, expected=None)
    with pytest.raises(Stale):
        records.put("w/p", "k", {"n": 9}, expected=None)
    second = records.put("w/p", "k", {"n": 2}, expected=first)
    with pytest.raises(Stale):
        records.put("w/p", "k", {"n": 9}, expected=first)
    with pytest.raises(Stale):
        records.delete("w/p", "k", expected=first)
    assert records.get("w/p", "k").value == {"n": 2}

    records.delete("w/p", "k", expected=second)
    assert records.get("w/p", "k") is None
    with pytest.raises(Stale):
        records.put("w/p", "k", {"n": 9}, expected=second)
    with pytest.raises(Stale):
        records.delete("w/p", "k", expected=second)
    records.delete("w/p", "k")


def test_the_same_value_again_has_a_new_version(records):
    first = records.put("w/p", "k", {"n": 1})
    second = records.put("w/p", "k", {"n": 1})
    records.delete("w/p", "k")
    assert len({first, second, records.put("w/p", "k", {"n": 1}, expected=None)}) == 3


def test_listing_is_in_byte_order_by_prefix_and_in_pages(records):
    names = ["a-1", "a/1", "a/10", "a/2", "a/B", "a/_", "a/b", "a0", "b/1"]
    for name in [*reversed(names), "a/gone"]:
        records.put("w/p", name, {})
    records.delete("w/p", "a/gone")
    records.put("w/p/a", "3", {})
    records.put("w/p2", "a/3", {})

    assert keys(records.page("w/p")) == names
    assert keys(records.page("w/p", "a/", limit=2)) == ["a/1", "a/10"]
    assert keys(records.page("w/p", "a/", after="a/10", limit=2)) == ["a/2", "a/B"]
    assert keys(records.page("w/p", "b/", after="a/1")) == ["b/1"]
    assert keys(records.page("w/p", "a/", after="b")) == []
    assert keys(records.page("w/p", "a_")) == []
    assert keys(records.scan("w/p", "a/", step=2)) == names[1:7]


def test_many_records_are_read_at_once(records):
    for number in range(0, 150, 25):
        records.put("w/p", str(number), {"n": number})
    found = records.get_many("w/p", [*map(str, range(150)), "25"])
    assert {key: record.value["n"] for key, record in found.items()} == {str(n): n for n in range(0, 150, 25)}
    assert records.get_many("w/p", []) == {}


def test_large_values_fill_a_page_and_larger_ones_are_refused(records):
    value = {"text": "x" * (MAX_VALUE_BYTES - 20)}
    for key in "abcde":
        records.put("w/p", key, value)
    assert [record.value for record in records.page("w/p")] == [value] * 5
    with pytest.raises(LimitExceeded):
        records.put("w/p", "a", {"text": "é" * (MAX_VALUE_BYTES // 2)})
    assert records.get("w/p", "a").value == value


def test_concurrent_updates_lose_nothing(records):
    def join(name):
        records.update("w/p", "k", lambda old: {"names": [*(old or {"names": []})["names"], name]})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(join, range(18)))
    assert sorted(records.get("w/p", "k").value["names"]) == list(range(18))


def test_an_update_from_an_outdated_read_loses_nothing(records):
    records.put("w/p", "changed", {"a": 0})
    seen = records.get_many("w/p", ["changed", "made"])
    for key in ("changed", "made"):
        records.put("w/p", key, {"a": 1})
        assert records.update("w/p", key, lambda old: (old or {}) | {"b": 2}, seen) == {"a": 1, "b": 2}


def test_a_lease_has_one_holder_at_a_time(records):
    first, second = Lease(records, "w/p", "lease", 600), Lease(records, "w/p", "lease", 600)
    with first.held() as won, second.held() as also_won:
        assert (won, also_won) == (True, False)
        first.confirm()
    with second.held() as won:
        assert won
        with pytest.raises(Unavailable, match="took over"):
            first.confirm()
