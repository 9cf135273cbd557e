"""Records in one DynamoDB table."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from botocore.exceptions import ClientError
from tenacity import RetryError, Retrying, retry_if_result, stop_after_attempt, wait_random_exponential

from postil.errors import Unavailable
from postil.storage.aws.account import Account, code_of, translated
from postil.storage.records import ANY, Json, Record, Records, Stale, encode

_MAX_KEY_BYTES = 1024
_KEYS_PER_BATCH = 100
_READ_ATTEMPTS = 7


class DynamoRecords(Records):
    """A value is kept as JSON text: DynamoDB's own types would turn floats into decimals, and limit the nesting."""

    def __init__(self, account: Account, table: str) -> None:
        self._account, self._table = account, table

    def get(self, partition: str, key: str) -> Record | None:
        if not _can_exist(key):
            return None
        with translated("DynamoDB"):
            reply = self._account.dynamodb.get_item(
                TableName=self._table, Key=_key(partition, key), ConsistentRead=True
            )
        return _record(reply["Item"]) if "Item" in reply else None

    def get_many(self, partition: str, keys: Iterable[str]) -> dict[str, Record]:
        left: list[Any] = [_key(partition, key) for key in dict.fromkeys(keys) if _can_exist(key)]
        found: dict[str, Record] = {}
        retrying = Retrying(
            retry=retry_if_result(lambda batch: batch is None),
            wait=wait_random_exponential(multiplier=0.1),
            stop=stop_after_attempt(_READ_ATTEMPTS),
        )
        while left:
            try:
                batch = retrying(self._read_batch, left[:_KEYS_PER_BATCH])
            except RetryError:
                raise Unavailable("DynamoDB is throttling reads. Try again.") from None
            assert batch is not None
            records, unread = batch
            found |= {record.key: record for record in records}
            left = left[_KEYS_PER_BATCH:] + unread
        return found

    def _read_batch(self, keys: list[Any]) -> tuple[list[Record], list[Any]] | None:
        """The records, and the keys that a throttled or oversized batch left unread. None if it read no key."""
        with translated("DynamoDB"):
            reply = self._account.dynamodb.batch_get_item(
                RequestItems={self._table: {"Keys": keys, "ConsistentRead": True}}
            )
        unprocessed = reply.get("UnprocessedKeys", {}).get(self._table)
        unread = list(unprocessed["Keys"]) if unprocessed else []
        if len(unread) == len(keys):
            return None
        return [_record(item) for item in reply["Responses"].get(self._table, [])], unread

    def put(self, partition: str, key: str, value: Json, expected: str | None = ANY) -> str:
        version = secrets.token_hex(8)
        item = _key(partition, key) | {"json": {"S": encode(value)}, "rev": {"S": version}}
        condition: dict[str, Any] = {}
        if expected != ANY:
            # `:new` is for boto3's retry of a put whose reply was lost, which must not find itself stale.
            before = "attribute_not_exists(rev)" if expected is None else "rev = :old"
            old = {} if expected is None else {":old": {"S": expected}}
            condition = {
                "ConditionExpression": f"{before} OR rev = :new",
                "ExpressionAttributeValues": old | {":new": {"S": version}},
            }
        with _conditional():
            self._account.dynamodb.put_item(TableName=self._table, Item=item, **condition)
        return version

    def delete(self, partition: str, key: str, expected: str = ANY) -> None:
        condition: dict[str, Any] = {}
        if expected != ANY:
            condition = {"ConditionExpression": "rev = :old", "ExpressionAttributeValues": {":old": {"S": expected}}}
        with _conditional():
            self._account.dynamodb.delete_item(TableName=self._table, Key=_key(partition, key), **condition)

    def page(self, partition: str, prefix: str = "", after: str | None = None, limit: int = 1000) -> list[Record]:
        query: dict[str, Any] = {
            "KeyConditionExpression": "pk = :pk AND begins_with(sk, :prefix)" if prefix else "pk = :pk",
            "ExpressionAttributeValues": {":pk": {"S": partition}} | ({":prefix": {"S": prefix}} if prefix else {}),
        }
        # DynamoDB refuses a start that lies outside the prefix.
        if after and after >= prefix:
            if not after.startswith(prefix):
                return []
            start = after.encode()[:_MAX_KEY_BYTES].decode(errors="ignore")
            query["ExclusiveStartKey"] = _key(partition, start)
        records: list[Record] = []
        while len(records) < limit:
            with translated("DynamoDB"):
                reply = self._account.dynamodb.query(
                    TableName=self._table, ConsistentRead=True, Limit=limit - len(records), **query
                )
            records += map(_record, reply["Items"])
            # A reply also ends at 1 MB.
            if "LastEvaluatedKey" not in reply:
                break
            query["ExclusiveStartKey"] = reply["LastEvaluatedKey"]
        return records


@contextmanager
def _conditional() -> Iterator[None]:
    with translated("DynamoDB"):
        try:
            yield
        except ClientError as error:
            if code_of(error) == "ConditionalCheckFailedException":
                raise Stale from None
            raise


def _can_exist(key: str) -> bool:
    """DynamoDB calls a look-up of any other key an error."""
    return 0 < len(key.encode(errors="replace")) <= _MAX_KEY_BYTES


def _key(partition: str, key: str) -> dict[str, Any]:
    return {"pk": {"S": partition}, "sk": {"S": key}}


def _record(item: Mapping[str, Any]) -> Record:
    return Record(item["sk"]["S"], json.loads(item["json"]["S"]), item["rev"]["S"])
