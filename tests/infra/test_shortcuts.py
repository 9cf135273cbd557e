"""The emulator's quick answers are moto's own."""

import pytest
from moto.core.serialize import JSONSerializer
from moto.dynamodb.models.table import Table

from infra.cloud import shortcuts
from tests.support.aws import new_stack

NAMES = ["a", "a/b c+d", "a/é&<x>", "a/%41", "a/gone", "b/1", "b/2"]


@pytest.fixture(scope="module")
def stack():
    stack = new_stack()
    for name in NAMES * 2:
        stack.account.s3.put_object(Bucket=stack.bucket, Key=name, Body=name.encode() * 9)
        for partition in ("one", "two"):
            stack.account.dynamodb.put_item(TableName=stack.table, Item={"pk": {"S": partition}, "sk": {"S": name}})
    stack.account.s3.delete_object(Bucket=stack.bucket, Key="a/gone")
    return stack


@pytest.mark.parametrize(
    ("options", "count"),
    [({}, 6), ({"Prefix": "a/"}, 3), ({"Prefix": "a/b c+"}, 1), ({"StartAfter": "a/%41"}, 4), ({"Prefix": "c"}, 0)],
)
def test_a_listing_in_pages(stack, monkeypatch, options, count):
    def listed(**more):
        pages = stack.account.s3.get_paginator("list_objects_v2").paginate(Bucket=stack.bucket, **options, **more)
        fields = ("Key", "Size", "ETag", "LastModified")
        return [[[each[field] for field in fields] for each in page.get("Contents", [])] for page in pages]

    monkeypatch.setattr(shortcuts, "_KEYS_PER_PAGE", 2)
    # A request that names its page size is left to moto.
    assert listed() == listed(MaxKeys=2)
    assert sum(map(len, listed())) == count


@pytest.mark.parametrize("span", ["0-3", "5-", "-4", "20-999"])
def test_a_range_of_an_object(stack, span):
    def read(**more):
        reply = stack.account.s3.get_object(Bucket=stack.bucket, Key="b/1", Range=f"bytes={span}", **more)
        return [reply["ETag"], reply["ContentRange"], reply["LastModified"], reply["Body"].read()]

    quick = read()
    # So is a conditional one.
    assert quick == read(IfMatch=quick[0])


@pytest.mark.parametrize(("partition", "count"), [("two", 4), ("none", 0)])
def test_a_query_in_pages(stack, monkeypatch, partition, count):
    def queried():
        pages = stack.account.dynamodb.get_paginator("query").paginate(
            TableName=stack.table,
            Limit=3,
            KeyConditionExpression="pk = :pk AND begins_with(sk, :prefix)",
            ExpressionAttributeValues={":pk": {"S": partition}, ":prefix": {"S": "a/"}},
        )
        return [page["Items"] for page in pages]

    quick = queried()
    monkeypatch.setattr(Table, "query", shortcuts.query_of_whole_table)
    monkeypatch.setattr(JSONSerializer, "_serialize", shortcuts.serialize_by_reflection)
    assert quick == queried()
    assert sum(map(len, quick)) == count
