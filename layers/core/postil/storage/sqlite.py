"""Records and Queue in SQLite files, which any number of threads and processes may share."""

import json
import secrets
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from postil.storage.queue import MAX_DELIVERIES, Delivery, Queue, Stage
from postil.storage.records import ANY, Json, Record, Records, Stale, encode
from postil.storage.reserve import Reserve
from postil.storage.sqlite_file import DerivedSqliteFile, SqliteFile


class SqliteRecords(Records):
    def __init__(self, path: Path, must_exist: bool = False, reserve: Reserve | None = None) -> None:
        self.file = SqliteFile(
            path,
            """CREATE TABLE IF NOT EXISTS records (
                 part TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, version TEXT NOT NULL,
                 PRIMARY KEY (part, key))""",
            must_exist,
            reserve,
        )

    def get(self, partition: str, key: str) -> Record | None:
        return next(iter(self._select("key = ?", partition, key)), None)

    def get_many(self, partition: str, keys: Iterable[str]) -> dict[str, Record]:
        found = self._select("key IN (SELECT value FROM json_each(?))", partition, json.dumps(list(keys)))
        return {record.key: record for record in found}

    def put(self, partition: str, key: str, value: Json, expected: str | None = ANY) -> str:
        version = secrets.token_hex(8)
        row = (encode(value), version, partition, key)
        if expected is None or expected == ANY:
            clash = "IGNORE" if expected is None else "REPLACE"
            sql = f"INSERT OR {clash} INTO records (value, version, part, key) VALUES (?, ?, ?, ?) RETURNING 1"
            written = self.file.run(sql, *row)
        else:
            sql = "UPDATE records SET value = ?, version = ? WHERE part = ? AND key = ? AND version = ? RETURNING 1"
            written = self.file.run(sql, *row, expected)
        if not written:
            raise Stale
        return version

    def delete(self, partition: str, key: str, expected: str = ANY) -> None:
        sql = "DELETE FROM records WHERE part = ? AND key = ? AND ? IN (version, ?) RETURNING 1"
        if not self.file.run(sql, partition, key, expected, ANY) and expected != ANY:
            raise Stale

    def page(self, partition: str, prefix: str = "", after: str | None = None, limit: int = 1000) -> list[Record]:
        # One lower bound, so that the primary key finds the start.
        bound, first = (">", after) if after is not None and after >= prefix else (">=", prefix)
        return self._select(
            f"key {bound} ? AND key < ? ORDER BY key LIMIT ?", partition, first, prefix + "\U0010ffff", limit
        )

    def _select(self, condition: str, partition: str, *parameters: object) -> list[Record]:
        rows = self.file.run(
            f"SELECT key, value, version FROM records WHERE part = ? AND {condition}", partition, *parameters
        )
        return [Record(key, json.loads(value), version) for key, value, version in rows]


class SqliteQueue(Queue):
    def __init__(self, path: Path, reserve: Reserve | None = None) -> None:
        self.file = DerivedSqliteFile(
            path,
            """CREATE TABLE IF NOT EXISTS messages (
                 id INTEGER PRIMARY KEY AUTOINCREMENT, stage TEXT NOT NULL, bulk INTEGER NOT NULL, body TEXT NOT NULL,
                 visible REAL NOT NULL DEFAULT 0, deliveries INTEGER NOT NULL DEFAULT 0);
               CREATE INDEX IF NOT EXISTS by_turn ON messages (stage, bulk, id);
               CREATE INDEX IF NOT EXISTS by_deliveries ON messages (deliveries);
               CREATE TABLE IF NOT EXISTS identity AS SELECT hex(randomblob(8)) AS id""",
            reserve=reserve,
        )

    @property
    def identity(self) -> str:
        """The same for every process that shares this file."""
        return str(self.file.run("SELECT id FROM identity")[0][0])

    def send(self, stage: Stage, bodies: Sequence[str], bulk: bool = False) -> None:
        sql = "INSERT INTO messages (stage, bulk, body) SELECT ?, ?, value FROM json_each(?)"
        self.file.run(sql, stage, bulk, json.dumps(list(bodies)))

    def send_unless_waiting(self, stage: Stage, body: str) -> None:
        # One that has been delivered, or given back, has a time at which it is visible again.
        sql = "SELECT 1 FROM messages WHERE stage = ? AND bulk = 0 AND body = ? AND visible = 0 LIMIT 1"
        if not self.file.run(sql, stage, body):
            self.send(stage, [body])

    def receive(self, stages: Sequence[Stage], lease_seconds: float) -> Delivery | None:
        """Earlier `stages` go first, within each of the two lanes."""
        condition = f"stage = ? AND bulk = ? AND deliveries < {MAX_DELIVERIES}"
        for bulk in (False, True):
            for stage in stages:
                if delivery := self._lease(lease_seconds, condition, stage, bulk):
                    return delivery
        return None

    def receive_dead(self, lease_seconds: float) -> Delivery | None:
        return self._lease(lease_seconds, f"deliveries >= {MAX_DELIVERIES}")

    def extend(self, delivery: Delivery, seconds: float) -> None:
        sql = "UPDATE messages SET visible = ? WHERE id = ? AND deliveries = ?"
        self.file.run(sql, time.time() + seconds, int(delivery.receipt), delivery.count)

    def give_back(self, delivery: Delivery, seconds: float) -> None:
        sql = "UPDATE messages SET visible = ?, deliveries = deliveries - 1 WHERE id = ? AND deliveries = ?"
        self.file.run(sql, time.time() + seconds, int(delivery.receipt), delivery.count)

    def ack(self, delivery: Delivery) -> None:
        self.file.run("DELETE FROM messages WHERE id = ?", int(delivery.receipt))

    def is_idle(self) -> bool:
        return not self.file.run("SELECT 1 FROM messages LIMIT 1")

    def _lease(self, seconds: float, condition: str, *parameters: object) -> Delivery | None:
        now = time.time()
        first = f"SELECT id FROM messages WHERE visible <= ? AND {condition} ORDER BY id LIMIT 1"
        # Looking first keeps idle workers from taking the write lock.
        if not self.file.run(first, now, *parameters):
            return None
        rows = self.file.run(
            f"UPDATE messages SET visible = ?, deliveries = deliveries + 1 WHERE id = ({first}) "
            "RETURNING stage, body, deliveries, CAST(id AS TEXT)",
            now + seconds,
            now,
            *parameters,
        )
        return Delivery(*rows[0]) if rows else None
