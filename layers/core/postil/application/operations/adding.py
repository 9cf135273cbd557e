"""knowledge-add and knowledge-upload."""

import base64
import binascii
import shlex
import time
from typing import Self

from pydantic import BaseModel, Field, model_validator

from postil.application import admitting, archives
from postil.application.call import Call
from postil.application.operations.operation import Arguments, CollectionName, operation
from postil.catalog.model import Metadata, Outcome
from postil.catalog.views import Document, iso_time
from postil.errors import InvalidArgument, LimitExceeded
from postil.ingest.request import Admitted, Request, checked_filename

MAX_WAIT_SECONDS = 20

_WAYS_IN = ("file_path", "url", "text", "content_base64", "upload_id")


class AddArguments(Arguments):
    file_path: str | None = Field(None, description="A file on the server's machine; local servers only")
    url: str | None = Field(None, description="A public http(s) address to fetch")
    text: str | None = Field(None, description="Markdown or plain text to store as a document")
    content_base64: str | None = Field(None, description="A small file's bytes; larger ones go by knowledge-upload")
    upload_id: str | None = Field(None, description="From knowledge-upload, once the file has been sent")
    filename: str | None = Field(None, description="The name shown in citations")
    collection: CollectionName | None = Field(None, description="Created by its first document; default `default`")
    metadata: Metadata = Field({}, description="Flat strings, numbers and booleans, to filter searches by")
    force_ocr: bool = Field(False, description="Read every page by OCR, for a PDF whose own text is wrong")
    replaces: str | None = Field(None, description="A document that this becomes the next version of, once it is ready")
    keep_previous: bool = Field(False, description="Keep the version that this replaces, for knowledge-diff")
    wait_seconds: float = Field(
        15, ge=0, le=MAX_WAIT_SECONDS, description="How long to wait for the document to be ready"
    )

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if sum(getattr(self, way) is not None for way in _WAYS_IN) != 1:
            raise ValueError(f"Give exactly one of {', '.join(_WAYS_IN)}")
        return self


class Added(Document):
    duplicate: bool = Field(description="The collection had these bytes already, and this is that document")
    outcome: Outcome = Field(description="`restored`: an earlier version with these bytes is current again")


@operation("knowledge-add", "Add a document", "write", open_world=True)
def add(call: Call, arguments: AddArguments) -> Added:
    """Add a document to the library, so that knowledge-search finds it. Give exactly one of `file_path`, `url`,
    `text`, `content_base64` and `upload_id`. Reads PDF (scans too), Word, PowerPoint and Excel (old formats too),
    OpenDocument, RTF, EPUB, mail with its attachments (EML, MSG, mbox), Jupyter notebooks, CSV, JSON, HTML, Markdown,
    MDX, reStructuredText, text and images. A ZIP's `members` become documents, with the source ARCHIVE/MEMBER.

    If `status` is still `queued` or `processing` when the wait ends, the work goes on: follow it with knowledge-show.
    `warnings` lists what could not be read. Adding the same bytes again is harmless. New bytes from the same path or
    URL replace the old document; for other new versions, give `replaces`. The name, collection and metadata pass on.
    """
    began = time.monotonic()
    admitted = _admit(call, arguments)
    admitted = admitting.wait(call.workspace, admitted, arguments.wait_seconds - (time.monotonic() - began))
    if arguments.upload_id and admitted.duplicate:
        call.workspace.uploads.mark_used(arguments.upload_id, admitted.document.id)
    document = archives.await_members(call.workspace, admitted.document, began + arguments.wait_seconds)
    if admitted.document.is_archive:
        return Added(**dict(document) | {"outcome": document.outcome or admitted.outcome}, duplicate=admitted.duplicate)
    if (
        admitted.outcome == "unchanged"
        and arguments.filename
        and checked_filename(arguments.filename) != document.filename
    ):
        document.warnings.append(f"The collection has these bytes as {document.filename!r}. knowledge-update renames.")
    return Added(**dict(document) | {"outcome": admitted.outcome}, duplicate=admitted.duplicate)


def _admit(call: Call, arguments: AddArguments) -> Admitted:
    workspace = call.workspace
    collection = arguments.collection
    if arguments.replaces:
        collection = collection or workspace.catalog.require_or_successor(arguments.replaces).collection
    request = Request(
        filename=arguments.filename or "",
        collection=call.collection_to_add_to(collection),
        metadata=arguments.metadata,
        force_ocr=arguments.force_ocr,
        replaces=arguments.replaces,
        keep_previous=arguments.keep_previous,
    )
    if arguments.file_path is not None:
        return admitting.admit_file(workspace, call.local_folders().resolve(arguments.file_path), request)
    if arguments.url is not None:
        return admitting.admit_url(workspace, arguments.url, request)
    if arguments.upload_id is not None:
        return admitting.admit_upload(workspace, arguments.upload_id, request)
    is_text = arguments.text is not None
    if not arguments.replaces:
        request = request.named("untitled.md" if is_text else "untitled")
    return workspace.admission.add_content(_inline_bytes(call, arguments), request, is_text)


def _inline_bytes(call: Call, arguments: AddArguments) -> bytes:
    if arguments.text is not None:
        content = arguments.text.replace("\0", "").encode(errors="replace")
    else:
        try:
            content = base64.b64decode("".join((arguments.content_base64 or "").split()), validate=True)
        except (binascii.Error, ValueError):
            raise InvalidArgument(
                "`content_base64` is not valid base64. Send the file's bytes in standard base64."
            ) from None
    if len(content) > (limit := call.settings.max_inline_bytes):
        remedy = "Send the file with knowledge-upload."
        raise LimitExceeded.of(f"The inline content has {len(content):,} bytes", "max_inline_bytes", limit, remedy)
    return content


class UploadArguments(Arguments):
    filename: str = Field(min_length=1, max_length=500)
    size_bytes: int = Field(ge=0, description="The file's exact size")


class UploadTicket(BaseModel):
    upload_id: str
    url: str
    method: str
    headers: dict[str, str]
    expires_at: str
    curl: str = Field(description="A command that sends the file, run in its folder")


@operation("knowledge-upload", "Get a link to upload a file", "write")
def upload(call: Call, arguments: UploadArguments) -> UploadTicket:
    """Get a signed link for sending a file that is too large to send inline, or that the server cannot read by path.

    Send the bytes to `url` with `method` and `headers` (the `curl` line does that; it needs no key). Then call
    knowledge-add with the `upload_id`.
    """
    upload_id, link = call.workspace.uploads.begin(arguments.filename, arguments.size_bytes, call.requester)
    headers = [word for name, value in link.headers.items() for word in ("-H", f"{name}: {value}")]
    # `./` and --globoff keep curl from reading a name such as `-` or `a[1].pdf` as anything but a file.
    file = f"./{arguments.filename.rpartition('/')[2]}"
    curl = shlex.join(["curl", "--fail-with-body", "--globoff", *headers, "--upload-file", file, link.url])
    expires_at = iso_time(link.expires_at)
    return UploadTicket(
        upload_id=upload_id, url=link.url, method=link.method, headers=link.headers, expires_at=expires_at, curl=curl
    )
