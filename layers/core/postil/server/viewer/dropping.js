// The two ways to hand over files: the picker, and dropping them anywhere.

import { param } from "./address.js";
import { openDialog } from "./dialog.js";
import { $, empty, fill, h } from "./dom.js";
import { documents } from "./library.js";
import { collectionField } from "./organising.js";
import { add, startUploads } from "./uploads.js";

export function startAdding() {
  startUploads();
  $("add").hidden = false;
  $("add").onclick = chooseFiles;
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if ($("drop").hidden) fill($("drop"), empty("upload", `Drop to add to ${target()}`));
    $("drop").hidden = Boolean(document.querySelector("dialog"));
  });
  addEventListener("dragleave", (event) => ($("drop").hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    $("drop").hidden = true;
    const picker = document.querySelector("dialog [type=file]");
    if (picker) picker.files = event.dataTransfer.files;
    else if (!document.querySelector("dialog")) add([...event.dataTransfer.files], { collection: target() });
  });
}

/** A file that is dropped on a document may be its next version, so it goes where that one is. */
const target = () => param("collection") ?? documents.get(param("document"))?.value?.collection ?? "default";

export function chooseFiles() {
  const picker = h("input", { type: "file", multiple: true, required: true, "aria-label": "Files" });
  openDialog({
    title: "Add documents",
    body: [
      h("div.picker", null, picker, h("small", null, "PDF, Office and OpenDocument files, mail, EPUB, HTML, Markdown, text, images")),
      collectionField(target()),
      h("label.check", null, h("input", { type: "checkbox", name: "ocr" }), "Read every page by OCR"),
    ],
    verb: "Add",
    action: async ({ collection, ocr }) => add([...picker.files], { collection, force_ocr: Boolean(ocr) }),
  });
}
