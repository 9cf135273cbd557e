"""The same answers as moto's, where moto's own take far longer than AWS's, or longer as it stores more."""

import copy
from functools import cache
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import escape

from moto.core import responses
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.core.serialize import JSONSerializer
from moto.dynamodb.models.table import Table
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.s3.models import FakeDeleteMarker, s3_backends
from moto.sqs.models import sqs_backends
from werkzeug.datastructures import Range
from werkzeug.wrappers import Request, Response

_LISTING_ARGUMENTS = {"list-type", "prefix", "start-after", "continuation-token", "encoding-type"}
_KEYS_PER_PAGE = 1000

query_of_whole_table, serialize_by_reflection = Table.query, JSONSerializer._serialize


def _query_of_partition(table: Any, hash_key: Any, *arguments: Any, **options: Any) -> Any:
    """moto sorts every item of the table before it picks a partition's."""
    if not options.get("index_name"):
        table = copy.copy(table)
        table.items = {hash_key: table.items[hash_key]} if hash_key in table.items else {}
    return query_of_whole_table(table, hash_key, *arguments, **options)


def _serialize(serializer: Any, serialized: Any, value: Any, shape: Any, key: str) -> None:
    """moto tries each of DynamoDB's ten types on each attribute, under many spellings: a millisecond an item."""
    if shape.name == "AttributeValue" and isinstance(value, dict) and list(value) == ["S"]:
        serialized[key] = value
    else:
        serialize_by_reflection(serializer, serialized, value, shape, key)


def moto_application() -> DomainDispatcherApplication:
    """For each request, moto would list its own folder: over a quarter of its time."""
    application = DomainDispatcherApplication(create_backend_app)
    application.get_backend_for_host = cache(application.get_backend_for_host)  # type: ignore[method-assign]
    return application


Table.query = _query_of_partition  # type: ignore[method-assign, assignment]
JSONSerializer._serialize = _serialize  # type: ignore[method-assign, assignment]
responses.method_names_from_class = cache(responses.method_names_from_class)  # type: ignore[attr-defined]


def has_messages(queue: str, region: str) -> bool:
    """Whether a poll would receive any. Most polls are empty, and each would cost as much as any request."""
    return bool(sqs_backends[DEFAULT_ACCOUNT_ID][region].queues[queue].messages)


def read_from_s3(request: Request) -> Response | None:
    """None for a request that is left to moto, as every one that fails is."""
    bucket_name, _, name = request.path.removeprefix("/").partition("/")
    backend: Any = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
    if request.method != "GET" or bucket_name not in backend.buckets:
        return None
    if not name:
        is_plain = "list-type" in request.args and set(request.args) <= _LISTING_ARGUMENTS
        return _listing(backend.buckets[bucket_name], request) if is_plain else None
    if request.range is None or request.args or "If-Match" in request.headers:
        return None
    return _range_of(backend.get_object(bucket_name, name), request.range)


def _range_of(key: Any, wanted: Range) -> Response | None:
    """moto reads a whole object to serve a few bytes of it."""
    if key is None or (bounds := wanted.range_for_length(key.size)) is None:
        return None
    start, end = bounds
    key._value_buffer.seek(start)
    headers = {"ETag": key.etag, "Last-Modified": key.last_modified_RFC1123}
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{key.size}"
    return Response(key._value_buffer.read(end - start), 206, headers)


def _listing(bucket: Any, request: Request) -> Response:
    """moto fetches every object of the bucket, and serialises the chosen ones by reflection."""
    prefix, encoding = request.args.get("prefix", ""), request.args.get("encoding-type")
    after = bytes.fromhex(request.args.get("continuation-token", "")).decode() or request.args.get("start-after", "")
    names = sorted(name for name in dict.keys(bucket.keys) if name.startswith(prefix) and name > after)
    keys = [key for name in names if not isinstance(key := bucket.keys[name], FakeDeleteMarker)]
    page, is_truncated = keys[:_KEYS_PER_PAGE], len(keys) > _KEYS_PER_PAGE
    head = _elements(
        Name=bucket.name,
        Prefix=quote(prefix) if encoding else prefix,
        MaxKeys=_KEYS_PER_PAGE,
        KeyCount=len(page),
        IsTruncated=str(is_truncated).lower(),
        EncodingType=encoding,
        NextContinuationToken=page[-1].name.encode().hex() if is_truncated else None,
    )
    entries = (
        _elements(Key=key.safe_name(encoding), LastModified=key.last_modified_ISO8601, ETag=key.etag, Size=key.size)
        for key in page
    )
    contents = "".join(f"<Contents>{entry}</Contents>" for entry in entries)
    return Response(f"<ListBucketResult>{head}{contents}</ListBucketResult>", content_type="application/xml")


def _elements(**values: object) -> str:
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items() if value is not None)
