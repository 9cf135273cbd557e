"""From a store's URL to its bucket."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import AzureStore, GCSStore, ObjectStore

from postil.errors import InvalidArgument
from postil.storage.blobs import translated

if TYPE_CHECKING:
    from obstore.store import RetryConfig

_PATIENT: "RetryConfig" = {"retry_timeout": timedelta(seconds=10)}
_ONCE: "RetryConfig" = {"max_retries": 0}


@dataclass(frozen=True)
class Bucket:
    url: str
    store: ObjectStore
    without_retries: ObjectStore
    lance_options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, url: str) -> "Bucket":
        """Credentials come from each cloud's usual variables, which LanceDB reads too."""
        url = url.rstrip("/")
        scheme, _, rest = url.partition("://")
        name, _, prefix = rest.partition("/")
        if scheme not in ("s3", "az", "gs") or not name:
            raise InvalidArgument(f"{url!r} is not a store. Give a folder, s3://BUCKET, az://CONTAINER or gs://BUCKET.")
        try:
            if scheme == "s3":
                return cls._on_s3(url, name, prefix or None)
            kind = AzureStore if scheme == "az" else GCSStore
            store, once = (kind(name, prefix=prefix or None, retry_config=each) for each in (_PATIENT, _ONCE))
            return cls(url, store, once)
        except (BaseError, ValueError) as error:
            raise InvalidArgument(
                f"{url} cannot be opened ({str(error).splitlines()[0][:200]}). Check it, and set the cloud's "
                "variables, such as AZURE_STORAGE_ACCOUNT_NAME or GOOGLE_SERVICE_ACCOUNT."
            ) from error

    @classmethod
    def _on_s3(cls, url: str, name: str, prefix: str | None) -> "Bucket":
        from postil.storage.aws import s3
        from postil.storage.aws.account import Account
        from postil.storage.aws.stack import MARKER_KEY

        account = Account()
        # Credentials for one prefix alone may not look at the bucket's root.
        with translated(url), suppress(FileNotFoundError, PermissionDeniedError):
            stack = bytes(obstore.get(s3.object_store(account, name), MARKER_KEY).bytes()).decode(errors="replace")
            raise InvalidArgument(f"{name} is the bucket of a deployed stack. Give `--stack {stack[:128]}` instead.")
        store, once = (s3.object_store(account, name, prefix, each) for each in (_PATIENT, _ONCE))
        return cls(url, store, once, s3.LanceOptions(account))
