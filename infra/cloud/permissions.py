"""Holds each function to its role in the template. Its dummy access key is its name."""

import logging
import re
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from werkzeug.wrappers import Request

from infra.cloud.aws import ACCOUNT, REGION, Operation
from infra.cloud.template import Template

_log = logging.getLogger(__name__)


class Permissions:
    def __init__(self, template: Template) -> None:
        self._functions = template.functions
        self.denied: list[tuple[str, str, str]] = []

    def refuses(self, operation: Operation, request: Request) -> bool:
        signature = request.headers.get("Authorization", "") or f"Credential={request.args.get('X-Amz-Credential')}"
        found = re.search(r"Credential=(\w+)/", signature)
        # A browser's preflight carries the link's signature, but asks nothing of its signer.
        if not found or found[1] not in self._functions or request.method == "OPTIONS":
            return False
        denied = [(found[1], *need) for need in _needs(operation, request) if not self.allows(found[1], *need)]
        for each in denied:
            _log.error("The role of %s does not allow %s on %s", *each)
        self.denied += denied
        return bool(denied)

    def allows(self, function: str, action: str, resource: str) -> bool:
        return any(
            action in _listed(statement["Action"])
            and any(fnmatchcase(resource, pattern) for pattern in _listed(statement["Resource"]))
            for statement in self._functions[function].statements
        )


def _listed(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]


def _needs(operation: Operation, request: Request) -> list[tuple[str, str]]:
    if operation.service == "s3":
        return _s3_needs(operation, request)
    body, scope = request.get_json(force=True, silent=True) or {}, f"arn:aws:{operation.service}:{REGION}:{ACCOUNT}"
    if operation.service == "sqs":
        return [(f"sqs:{operation.name.removesuffix('Batch')}", f"{scope}:{body['QueueUrl'].rpartition('/')[2]}")]
    tables = body.get("RequestItems") or [body.get("TableName")]
    return [(f"{operation.service}:{operation.name}", f"{scope}:table/{table}") for table in tables]


def _s3_needs(operation: Operation, request: Request) -> list[tuple[str, str]]:
    resource = f"arn:aws:s3:::{request.path.strip('/')}"
    if "delete" in request.args:
        keys = re.findall(r"<Key>(.*?)</Key>", request.get_data(as_text=True))
        return [("s3:DeleteObject", f"{resource}/{unquote(key)}") for key in keys]
    if operation.name in ("GET", "HEAD"):
        return [("s3:GetObjectVersion" if "versionId" in request.args else "s3:GetObject", resource)]
    if operation.name == "DELETE":
        return [("s3:AbortMultipartUpload" if "uploadId" in request.args else "s3:DeleteObject", resource)]
    return [("s3:ListBucket" if operation.name == "LIST" else "s3:PutObject", resource)]
