"""Opens a corpus ZIP, and checks all of it before anything is written."""

import json
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from postil.errors import Encrypted, InvalidArgument, LimitExceeded, NotFound, Unreadable
from postil.exchange.format import DATA, PLACEHOLDER, SECTION, Annotation, Corpus, Document, is_span, verbose
from postil.formats.containers import ZIP_ERRORS
from postil.outline.model import in_cycles
from postil.settings import Settings
from postil.validation import plain_faults

_AGAIN = "Export or download it again."


class Archive:
    def __init__(self, zipped: zipfile.ZipFile, settings: Settings) -> None:
        self._zip, self._settings = zipped, settings
        self._check_entries()
        self.corpus = self._parse()
        for key, document in self.corpus.annotated_docs.items():
            self._check_document(key, document)

    def is_section(self, annotation: Annotation) -> bool:
        return self.corpus.text_labels[annotation.annotationLabel].text == SECTION

    def unused_files(self) -> list[str]:
        used = {DATA, *self.corpus.annotated_docs, *map(self._original_name, self.corpus.annotated_docs)}
        return [entry.filename for entry in self._zip.infolist() if entry.filename not in used and not entry.is_dir()]

    def has_original(self, key: str) -> bool:
        name = self._original_name(key)
        return self._zip.getinfo(name).file_size > 1 or self._zip.read(name) not in (b"", PLACEHOLDER)

    @contextmanager
    def file(self, key: str) -> Iterator[Path]:
        """A document's original, or its text if it has none. Names in the archive never become paths."""
        with TemporaryDirectory(prefix="postil-") as folder:
            path = Path(folder, "original")
            if self.has_original(key):
                with self._zip.open(self._original_name(key)) as source, path.open("wb") as file:
                    shutil.copyfileobj(source, file)
            else:
                path.write_bytes(self.corpus.annotated_docs[key].content.encode())
            yield path

    def _original_name(self, key: str) -> str:
        own = self.corpus.annotated_docs[key].postil
        return own.original if own and own.original else key

    def _check_entries(self) -> None:
        entries, settings = self._zip.infolist(), self._settings
        if (total := sum(entry.file_size for entry in entries)) > settings.max_unpacked_bytes:
            what, remedy = f"The archive unpacks to {total:,} bytes", "Export it in parts."
            raise LimitExceeded.of(what, "max_unpacked_bytes", settings.max_unpacked_bytes, remedy)
        for entry in entries:
            _check_name(entry.filename)
            if entry.flag_bits & 1:
                raise Encrypted(f"{entry.filename!r} in the archive is encrypted. Pack it again without a password.")
            if entry.file_size > settings.max_file_bytes:
                what = f"{entry.filename!r} in the archive has {entry.file_size:,} bytes"
                raise LimitExceeded.of(what, "max_file_bytes", settings.max_file_bytes, "Export it in parts.")
        if twice := [name for name, count in Counter(self._zip.namelist()).items() if count > 1]:
            raise InvalidArgument(f"The archive holds {twice[0]!r} twice. Pack it again with one of them.")
        for entry in entries:
            try:
                with self._zip.open(entry) as file:
                    while file.read(1 << 20):
                        pass
            except (*ZIP_ERRORS, OSError):
                raise Unreadable(f"{entry.filename!r} in the archive is damaged. {_AGAIN}") from None

    def _parse(self) -> Corpus:
        if DATA not in self._zip.namelist():
            raise InvalidArgument(f"The archive has no {DATA} at its top. Give an OpenContracts corpus export.")
        try:
            value = json.loads(self._zip.read(DATA))
            # Half of a surrogate pair gets through JSON, and cannot be stored.
            return Corpus.model_validate_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except ValidationError as error:
            found = plain_faults(error.errors(), value)[:5]
            faults = [f"{'.'.join(map(str, each['loc']))[:200] or 'top'}: {each['msg']}" for each in found]
            raise InvalidArgument(f"Correct {DATA} at {'; '.join(faults)}.") from None
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"{DATA} is not valid JSON ({error}). {_AGAIN}") from None

    def _check_document(self, key: str, document: Document) -> None:
        _check_name(key)
        if key == DATA or key not in self._zip.NameToInfo:
            raise NotFound(f"{DATA} lists {key!r} in annotated_docs, and the archive has no such file. {_AGAIN}")
        if (original := self._original_name(key)) not in self._zip.NameToInfo:
            raise NotFound(f"{DATA} names the original {original[:200]!r}, and the archive has no such file. {_AGAIN}")
        for place, annotation in enumerate(document.labelled_text):
            where = f"{DATA} at annotated_docs.{key}.labelled_text.{place}"
            if annotation.annotationLabel not in self.corpus.text_labels:
                raise InvalidArgument(f"Correct {where}: text_labels has no {annotation.annotationLabel[:80]!r}.")
            try:
                annotation.annotation_json = _checked_place(
                    verbose(annotation.annotation_json, document.pawls_file_content)
                )
            except (ValueError, TypeError, KeyError, AttributeError):
                raise InvalidArgument(f"Correct {where}: annotation_json is neither a span nor tokens.") from None
            size, limit = len(annotation.long_description or ""), self._settings.max_summary_chars
            if size > limit and self.is_section(annotation):
                raise LimitExceeded.of(
                    f"{where} has a summary of {size:,} characters", "max_summary_chars", limit, "Shorten it."
                )
        ids = Counter(annotation.id for annotation in document.labelled_text if annotation.id is not None)
        if twice := [name for name, count in ids.items() if count > 1]:
            raise InvalidArgument(
                f"Correct {DATA} at annotated_docs.{key}: two annotations have the id {twice[0][:80]}."
            )
        if looped := in_cycles({each.id: each.parent_id for each in document.labelled_text if each.id is not None}):
            raise InvalidArgument(
                f"Correct {DATA} at annotated_docs.{key}: `parent_id` makes a cycle of the annotations "
                f"{', '.join(sorted(looped)[:20])}. Make one of them a root."
            )
        count, limit = sum(map(self.is_section, document.labelled_text)), self._settings.max_index_entries
        # An extracted index keeps its first level whole, however long that is.
        if count > limit and not (document.postil and document.postil.from_headings):
            raise LimitExceeded.of(f"{key!r} has {count:,} sections", "max_index_entries", limit, "Leave some out.")


def _check_name(name: str) -> None:
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise InvalidArgument(f"The path {name[:200]!r} leaves the archive. Pack it again with plain file names.")


def _checked_place(place: dict[str, object]) -> dict[str, object]:
    if is_span(place):
        return place | {
            "start": int(str(place["start"])),
            "end": int(str(place["end"])),
            "text": str(place.get("text") or ""),
        }
    for number, on_page in place.items():
        if not isinstance(on_page, dict) or int(number) < 0:
            raise ValueError(number)
        float((on_page.get("bounds") or {}).get("top", 0))
        for token in on_page.get("tokensJsons") or []:
            token["tokenIndex"] = int(token["tokenIndex"])
    return place


@contextmanager
def opened(path: Path, settings: Settings) -> Iterator[Archive]:
    if not path.is_file():
        raise NotFound(f"There is no file {path}. Give the path of a corpus ZIP.")
    try:
        zipped = zipfile.ZipFile(path)
    except (*ZIP_ERRORS, OSError) as error:
        raise Unreadable(f"{path.name} is not a ZIP, or is cut short ({error}). {_AGAIN}") from None
    with zipped:
        yield Archive(zipped, settings)
