"""Every setting, each with a POSTIL_* variable."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_dir
from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from postil.errors import InvalidArgument
from postil.models import BUILT_IN_MODELS, DEFAULT_MODEL

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
"""What a workspace or a collection may be called."""

_MB = 1024 * 1024


def _default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="POSTIL_", env_ignore_empty=True, frozen=True)

    store: str = Field(default_factory=lambda: user_data_dir("postil"), description="Where the library is kept")
    stack: str | None = Field(None, description="A deployed stack for commands to use instead of a store")
    workspace: str = Field("default", pattern=NAME_PATTERN, description="The workspace that commands work on")
    collection: str | None = Field(None, pattern=NAME_PATTERN, description="The default collection of every tool")
    url: str | None = Field(None, description="A server for commands to use instead of a store")
    key: SecretStr | None = Field(None, description="The key for that server")

    host: str = Field("127.0.0.1", description="The address that `serve` listens on")
    port: int = Field(8765, ge=0, le=65535, description="The port that `serve` listens on")
    public_url: str | None = Field(None, description="The server's address in links, if a proxy stands before it")
    allow: Annotated[tuple[Path, ...], NoDecode] = Field((), description="Folders that `file_path` may read")
    allow_private_urls: bool = Field(False, description="Let `url` fetch private and loopback addresses")

    oauth_issuer: str | None = Field(
        None, description="The OAuth issuer whose tokens are accepted, exactly as in `iss`"
    )
    oauth_audience: str | None = Field(
        None, description="The `aud` of those tokens, or several with spaces between; default, the public URL's `/mcp`"
    )
    oauth_jwks_url: str | None = Field(None, description="The issuer's keys; default, where its metadata says")
    oauth_workspace_claim: str = Field("workspace", description="The claim that names a token's workspace")
    oauth_role_claim: str = Field("role", description="The claim that holds a token's role")
    oauth_default_workspace: str | None = Field(
        None, pattern=NAME_PATTERN, description="The workspace of a token that names none"
    )
    oauth_default_role: Literal["read", "write", "admin"] | None = Field(
        None, description="The role of a token that holds none"
    )
    oauth_scopes: str | None = Field(None, description="Scopes for clients to ask for, separated by spaces")
    oauth_client_documents: bool = Field(
        True, description="Fetch the metadata document of a client that signs in with a URL as its id"
    )

    model: str = Field(DEFAULT_MODEL, description="The embedding model of new workspaces and of `reindex`")
    reranker: str | None = Field(None, description="With the `models` extra, a cross-encoder that reorders hits")
    ocr_languages: str = Field(
        "eng", pattern=r"^\w[\w/]*(\+\w[\w/]*)*$", description="The languages of scans, by Tesseract's names: `eng+rus`"
    )
    ocr_engine: Literal["auto", "tesseract"] = Field(
        "auto", description="With `auto`, PP-OCR reads scans if it knows all those languages, and Tesseract if not"
    )
    vision_model: str = Field(
        "HuggingFaceTB/SmolVLM-256M-Instruct", description="With the `vision` extra, what describes pictures; or `off`"
    )
    taxonomy: Path | None = Field(None, description="A JSON file with the default annotation taxonomy")
    workers: PositiveInt = Field(default_factory=_default_workers, description="Processes that read and embed")
    task_seconds: PositiveInt = Field(600, description="How long one step of one document may run")
    missing_file_seconds: PositiveInt = Field(
        600, description="How long a document keeps its id after its file has vanished or changed"
    )
    missing_folder_seconds: PositiveInt = Field(
        30 * 24 * 3600, description="The same, when a followed folder empties at once, as an unmounted drive does"
    )
    keep_versions: int = Field(0, ge=0, le=1000, description="How many replaced versions of each document are kept")

    max_file_bytes: PositiveInt = Field(500 * _MB, description="A file's size")
    max_pages: PositiveInt = Field(10_000, description="A file's pages")
    max_unpacked_bytes: PositiveInt = Field(2048 * _MB, description="A file's size once unpacked")
    max_archive_members: int = Field(10_000, ge=1, le=10_000, description="The files that are taken from a ZIP")
    max_pixels: PositiveInt = Field(200_000_000, description="A picture's pixels")
    max_cells: PositiveInt = Field(5_000_000, description="A workbook's filled cells")
    max_inline_bytes: PositiveInt = Field(3 * _MB, description="Content sent inline")
    max_query_chars: PositiveInt = Field(4_000, description="A query's characters")
    max_find_seconds: PositiveInt = Field(15, description="How long one call of knowledge-find scans")
    max_sql_seconds: PositiveInt = Field(10, description="How long one SQL query runs")
    max_sql_bytes: PositiveInt = Field(512 * _MB, description="One SQL query's memory")
    max_metadata_chars: PositiveInt = Field(4_000, description="A document's metadata, as JSON")
    max_annotation_chars: PositiveInt = Field(10_000, description="One annotation's characters")
    max_summary_chars: PositiveInt = Field(10_000, description="One section summary's characters")
    max_config_bytes: PositiveInt = Field(50 * _MB, description="An annotation config's file")
    max_session_chunks: PositiveInt = Field(20_000, description="An annotation session's chunks")
    max_batch_annotations: PositiveInt = Field(500, description="Annotations in one batch")
    max_registrations_per_hour: PositiveInt = Field(
        500, description="Clients that may register for sign-in in an hour; a fifth of them from one address"
    )
    max_index_entries: PositiveInt = Field(500, description="Entries in a written index, and in an exported one")
    max_extracted_entries: PositiveInt = Field(10_000, description="Entries in an index that is made from headings")

    @property
    def place(self) -> str:
        """Where the library is, for messages."""
        return f"the stack {self.stack}" if self.stack else self.store

    @field_validator("model")
    @classmethod
    def _folder_in_full(cls, value: str) -> str:
        """The name is stored, and other processes have other working folders."""
        folder = Path(value).expanduser()
        return str(folder.resolve()) if value not in BUILT_IN_MODELS and folder.is_dir() else value

    @field_validator("allow", mode="before")
    @classmethod
    def _split_like_path(cls, value: object) -> object:
        return [part for part in value.split(os.pathsep) if part] if isinstance(value, str) else value


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those overrides that are not None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if "store" in given and "stack" in given:
        raise InvalidArgument("Give `--store` or `--stack`, not both.")
    if "store" in given:
        # A flag wins over POSTIL_STACK.
        given["stack"] = None
    try:
        return Settings(**given)
    except ValidationError as error:
        faults = [
            f"{fault['loc'][0]} (POSTIL_{str(fault['loc'][0]).upper()}): {fault['msg']}" for fault in error.errors()
        ]
        raise InvalidArgument(f"Correct these settings: {'; '.join(faults)}.") from None
