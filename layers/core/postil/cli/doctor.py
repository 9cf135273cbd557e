"""postil doctor."""

import secrets
import shutil
from collections.abc import Callable
from functools import cache

import typer

from postil.cli import options
from postil.cli.output import counted, print_json, say
from postil.cli.target import Local
from postil.errors import Conflict, PostilError, SetupNeeded, StorageFull, classify
from postil.search.hits import Scope
from postil.settings import Settings, load_settings
from postil.storage.records import SYSTEM

_LOW_DISK_BYTES = 200_000_000


def doctor(
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Check the store, Tesseract, the model and the index, and say what to do about any fault. Fetches the model."""
    settings = load_settings(store=store, stack=stack, workspace=workspace)
    target = cache(lambda: Local(settings))
    checks: dict[str, Callable[[], str]] = {
        "store": lambda: _check_store(target()),
        "tesseract": lambda: _check_tesseract(settings),
        "model": lambda: _check_model(target()),
        "index": lambda: _check_index(target()),
        "documents": lambda: _check_documents(target()),
    }
    if settings.stack:
        # A stack reads scans with its image's Tesseract.
        del checks["tesseract"]
    results = []
    for name, check in checks.items():
        try:
            is_ok, message = True, check()
        except Exception as error:
            is_ok, message = False, classify(error).message
        results.append({"name": name, "ok": is_ok, "message": message})
        if not as_json:
            say(f"{'ok' if is_ok else 'FAULT':<6} {name:<10} {message}")
    if as_json:
        print_json({"checks": results})
    if not all(result["ok"] for result in results):
        raise typer.Exit(1)


def fetch_model() -> None:
    """For `make install` and the image's build, which must not touch a store."""
    from postil.documents import vision
    from postil.search.embedders import embedder_for

    try:
        settings = load_settings()
        embedder_for(settings.model).embed_query("probe")
        if vision.is_installed() and settings.vision_model != "off":
            vision.load(settings.vision_model)
    except PostilError as error:
        raise SystemExit(error.message) from None


def _check_store(target: Local) -> str:
    blobs, key = target.library.backends.blobs, f"{SYSTEM}/probes/{secrets.token_hex(8)}"
    blobs.put(key, b"probe")
    blobs.delete(key)
    folder = blobs.local_path(SYSTEM)
    if folder and (free := shutil.disk_usage(folder).free) < _LOW_DISK_BYTES:
        raise StorageFull(f"Only {free // 1_000_000} MB are free under {target.settings.store}. Free some space.")
    return f"{target.settings.place} can be written"


def _check_tesseract(settings: Settings) -> str:
    from postil.documents.ocr import installed_languages

    installed = installed_languages()
    if missing := [language for language in settings.ocr_languages.split("+") if language not in installed]:
        raise SetupNeeded(
            f"Tesseract lacks {', '.join(missing)}. "
            f"Install it (`apt install tesseract-ocr-{missing[0].replace('_', '-')}`), "
            "or change POSTIL_OCR_LANGUAGES."
        )
    return f"reads {settings.ocr_languages}"


def _check_model(target: Local) -> str:
    from postil.search.embedders import embedder_of

    generation = target.workspace.catalog.state.get().generation
    model, dimensions = generation.model, len(embedder_of(generation).embed_query("probe"))
    if "model" in target.settings.model_fields_set and target.settings.model != model:
        raise Conflict(f"The index was built with {model}, and stays so until you run `postil reindex`.")
    return f"{model}, {dimensions} dimensions"


def _check_index(target: Local) -> str:
    passages = target.call("knowledge-status")["chunk_count"]
    if not target.workspace.searcher.search("probe", Scope(), top_k=1, min_relevance=0) and passages:
        raise Conflict("The index finds none of the library's passages. Run `postil reindex`.")
    return counted(passages, "passage")


def _check_documents(target: Local) -> str:
    status = target.call("knowledge-status")
    if status["failed_count"]:
        raise Conflict(
            f"{counted(status['failed_count'], 'document')} failed. `postil show --status failed` gives the causes, "
            "and `postil retry` tries again."
        )
    waiting = (
        " (a running `postil serve` finishes them)" if status["pending_count"] and not target.settings.stack else ""
    )
    return f"{status['document_count']:,} ready, {status['pending_count']:,} pending{waiting}"
