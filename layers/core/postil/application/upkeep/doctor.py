"""Checks a store and this machine, and says what to do about any fault."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from functools import cache

from pydantic import BaseModel

from postil.application.client.local import LocalLibrary
from postil.application.client.opening import on_store
from postil.application.index_rebuilding import hasten_rebuilding
from postil.errors import Conflict, Damaged, PostilError, SetupNeeded, StorageFull, classify
from postil.plurals import counted
from postil.search.hits import Scope
from postil.settings import Settings, load_settings
from postil.storage.records import SYSTEM

_LOW_DISK_BYTES = 200_000_000
_REBUILDING_SECONDS = 10
_FAULTS_SHOWN = 20


class Check(BaseModel):
    name: str
    ok: bool
    message: str


def examine(settings: Settings) -> Iterator[Check]:
    library = cache(lambda: on_store(settings))
    checks: dict[str, Callable[[], str]] = {
        "store": lambda: _check_store(library()),
        "ocr": lambda: _check_ocr(settings),
        "model": lambda: _check_model(library()),
        "files": lambda: _check_files(library()),
        "index": lambda: _check_index(library()),
        "documents": lambda: _check_documents(library()),
    }
    if settings.stack:
        # A stack reads scans in its own image.
        del checks["ocr"]
    for name, check in checks.items():
        try:
            result = Check(name=name, ok=True, message=check())
        except Exception as error:
            result = Check(name=name, ok=False, message=classify(error).message)
        yield result
        if name == "store" and not result.ok and not library.cache_info().currsize:
            # The store cannot be opened, and every other check would only say so again.
            return


def fetch_model() -> None:
    """For `make install` and the image's build, which must not touch a store."""
    from postil.embedding.loading import embedder_for
    from postil.formats.images import vision

    try:
        settings = load_settings()
        embedder_for(settings.model).embed_query("probe")
        if vision.is_installed() and settings.vision_model != "off":
            vision.load(settings.vision_model)
    except PostilError as error:
        raise SystemExit(error.message) from None


def _check_store(library: LocalLibrary) -> str:
    for file in library.store.backends.sqlite_files:
        file.verify()
    blobs, key = library.store.backends.blobs, f"{SYSTEM}/probes/{secrets.token_hex(8)}"
    blobs.put(key, b"probe")
    blobs.delete(key)
    folder = blobs.local_path(SYSTEM)
    if folder and (free := shutil.disk_usage(folder).free) < _LOW_DISK_BYTES:
        raise StorageFull(
            f"Only {free // 1_000_000} MB are free under {library.store.settings.store}. Free some space."
        )
    return f"{library.store.settings.place} can be written"


def _check_ocr(settings: Settings) -> str:
    from postil.ocr.engines import uses_tesseract
    from postil.ocr.ppocr import reading
    from postil.ocr.tesseract.program import installed_languages

    if not uses_tesseract(settings):
        reading.try_models()
        return f"PP-OCR reads {settings.ocr_languages}"
    installed = installed_languages()
    if missing := [language for language in settings.ocr_languages.split("+") if language not in installed]:
        raise SetupNeeded(
            f"Tesseract lacks {', '.join(missing)}. "
            f"Install it (`apt install tesseract-ocr-{missing[0].replace('_', '-')}`), "
            "or change POSTIL_OCR_LANGUAGES."
        )
    return f"Tesseract reads {settings.ocr_languages}"


def _check_model(library: LocalLibrary) -> str:
    from postil.embedding.loading import embedder_of

    generation = library.call.workspace.catalog.state.get().generation
    model, dimensions = generation.model, len(embedder_of(generation).embed_query("probe"))
    settings, stack = library.store.settings, library.store.backends.stack
    is_overruled = "model" in settings.model_fields_set and settings.model != model
    if is_overruled or (stack and not stack.holds(model)):
        raise Conflict(f"The index was built with {model}, and stays so until you run `postil reindex`.")
    return f"{model}, {dimensions} dimensions"


def _check_files(library: LocalLibrary) -> str:
    from postil.application.upkeep import audit

    workspace = library.call.workspace
    faults = [
        f"{fault.document.filename!r} ({fault.document.id}): {fault.message}"
        for fault in audit.damaged_files(workspace)
    ]
    faults += [
        f"{folder} belongs to no document, so the records may be older than the files. "
        "Add its `original` again if you want it, then delete the folder."
        for folder in audit.unlisted_folders(workspace)
    ]
    if faults:
        root = workspace.backends.index.uri
        raise Damaged("\n".join([f"{counted(len(faults), 'fault')} under {root}:", *_first_of(faults)]))
    return "every document has its original, text, chunks and vectors"


def _check_index(library: LocalLibrary) -> str:
    from postil.application.upkeep import audit
    from postil.search.index.loss import open_unless_lost, require_whole

    workspace = library.call.workspace
    hasten_rebuilding(workspace, _REBUILDING_SECONDS)
    generation = workspace.catalog.state.get().generation
    require_whole(generation)
    table = f"{workspace.writer.location.uri}/{generation.id}.lance"
    if open_unless_lost(workspace.writer.location, generation) is None:
        raise Damaged(f"{table} is missing, damaged or older than the catalog. Run `postil reindex`.")
    try:
        names = [f"{document.filename!r} ({document.id})" for document in audit.unindexed_documents(workspace)]
    except (RuntimeError, ValueError, OSError) as error:
        raise Damaged(f"{table} cannot be read ({str(error)[:200]}). Run `postil reindex`.") from error
    if names:
        summary = f"{table} lacks passages of {counted(len(names), 'document')}. Run `postil reindex`."
        raise Damaged("\n".join([summary, *_first_of(names)]))
    passages = library.status().chunk_count
    if not workspace.searcher.search("probe", Scope(), top_k=1, min_relevance=0) and passages:
        raise Conflict("The index finds none of the library's passages. Run `postil reindex`.")
    return counted(passages, "passage")


def _first_of(lines: list[str]) -> list[str]:
    if len(lines) <= _FAULTS_SHOWN:
        return lines
    return [*lines[:_FAULTS_SHOWN], f"and {len(lines) - _FAULTS_SHOWN:,} more"]


def _check_documents(library: LocalLibrary) -> str:
    status = library.status()
    if status.failed_count:
        raise Conflict(
            f"{counted(status.failed_count, 'document')} failed. `postil show --status failed` gives the causes, "
            "and `postil retry` tries again."
        )
    waiting = (
        " (a running `postil serve` finishes them)" if status.pending_count and not library.store.settings.stack else ""
    )
    return f"{status.document_count:,} ready, {status.pending_count:,} pending{waiting}"
