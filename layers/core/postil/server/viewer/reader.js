// An open document: its bar, its notices and its folios.

import { go, integer, linkTo, param, place } from "./address.js";
import { documentPath } from "./api.js";
import { openDialog } from "./dialog.js";
import { empty, failure, h, icon, iconButton } from "./dom.js";
import { addEntry, removeDocument } from "./editing.js";
import { indexes, user } from "./library.js";
import { Folios } from "./folios.js";
import { goToCurrent, revisionNotice } from "./revisions.js";
import { capital, count, day, dotted, facts, fractionDone, isPending, isReadable, pageNoun, stage } from "./words.js";

const PICTURED = ["pdf", "jpeg", "png", "tiff"];
const ZOOMS = [0.6, 0.8, 1, 1.25, 1.5, 2, 3];

export class Reader {
  #doc;
  #folios;
  #place;
  #page = h("input", { inputmode: "numeric", autocomplete: "off" });
  #views = [];
  #revised = h("p.notice", { role: "status", hidden: true });

  constructor(doc) {
    this.#doc = doc;
    if (isReadable(doc)) this.#folios = new Folios(doc, (page) => this.#showPage(page));
    const title = h("div.reader-title", null, h("h1.clip", { dir: "auto" }, doc.filename), h("small.clip", null, dotted(doc.collection, facts(doc))));
    const bar = h("header.reader-bar", null, title, this.#folios && this.#tools(), this.#actions());
    this.element = h("div.reader", null, bar, this.#revised, notices(doc), this.#folios?.element ?? unreadable(doc));
  }

  /** Moves to the place in the URL, if that has changed or the user asked for it again. */
  async follow(jump) {
    this.#revised.textContent = revisionNotice();
    this.#revised.hidden = !revisionNotice();
    const wanted = { page: integer("page"), start: integer("start"), end: integer("end"), asText: param("view") === "text" };
    if (!this.#folios || (!jump && JSON.stringify(wanted) === this.#place)) return;
    this.#place = JSON.stringify(wanted);
    for (const button of this.#views) button.ariaPressed = (button.value === "text") === wanted.asText;
    this.#showPage(await this.#folios.open(wanted), true);
  }

  #showPage(page, evenWhileTyping = false) {
    if (page && (evenWhileTyping || document.activeElement !== this.#page)) this.#page.value = page;
  }

  #current() {
    return Math.min(Math.max(parseInt(this.#page.value) || 1, 1), this.#doc.page_count ?? 1);
  }

  #tools() {
    const doc = this.#doc;
    const noun = pageNoun(doc.format);
    const turn = (by) => () => {
      this.#page.value = this.#current() + by;
      go(place(doc.document_id, { page: this.#current() }), { jump: true });
    };
    this.#page.ariaLabel = capital(noun);
    this.#page.onkeydown = ({ key }) => {
      if (key === "Enter") turn(0)();
    };
    const pager = h(
      "div.row.pager",
      null,
      iconButton("left", `Previous ${noun}`, turn(-1)),
      this.#page,
      `of ${doc.page_count}`,
      iconButton("right", `Next ${noun}`, turn(1)),
    );
    return h("div.reader-tools", null, doc.page_count > 1 && pager, PICTURED.includes(doc.format) && this.#pictureTools());
  }

  #pictureTools() {
    const { element } = this.#folios;
    let level = ZOOMS.indexOf(1);
    const zoom = (by) => () => {
      const share = element.scrollTop / element.scrollHeight;
      level = Math.min(Math.max(level + by, 0), ZOOMS.length - 1);
      element.style.setProperty("--zoom", ZOOMS[level]);
      element.scrollTop = share * element.scrollHeight;
    };
    const show = (view) => () => {
      const hasMoved = this.#doc.page_count > 1 && this.#current() !== integer("page");
      go({ view, ...(hasMoved && place(this.#doc.document_id, { page: this.#current() })) });
    };
    this.#views = [h("button", { onclick: show(null) }, "Page"), h("button", { onclick: show("text"), value: "text" }, "Text")];
    return [
      h("div.row", null, iconButton("minus", "Zoom out", zoom(-1)), iconButton("plus", "Zoom in", zoom(1))),
      h("div.segments", { role: "group", "aria-label": "Show as" }, this.#views),
    ];
  }

  #actions() {
    const doc = this.#doc;
    const original = { href: `api/${documentPath(doc.document_id, "original")}`, title: "Download the original" };
    const add = () => {
      indexes.need(doc.document_id);
      addEntry(doc, doc.page_count && this.#current());
    };
    return h(
      "div.row",
      null,
      user.canWrite && this.#folios && iconButton("entry", "Add a section", add),
      doc.format && h("a.button.quiet.square", { ...original, "aria-label": original.title }, icon("download")),
      iconButton("info", "Details", () => showDetails(doc)),
      user.canWrite && iconButton("trash", "Remove the document", () => removeDocument(doc)),
    );
  }
}

function notices({ document_id, status, superseded_by, warnings }) {
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    goToCurrent(document_id, superseded_by, { replace: false });
  };
  const newer = superseded_by && h("a", { ...linkTo(place(superseded_by)), onclick }, "Open the newer version");
  const list = h("ul", { tabindex: 0 }, warnings.map((warning) => h("li", null, warning)));
  return [
    status === "superseded" && h("p.notice", null, "This version is superseded, and is no longer searched. ", newer),
    warnings.length > 0 && h("details.notice", null, h("summary", null, count(warnings.length, "warning")), list),
  ];
}

function unreadable(doc) {
  if (isPending(doc)) return empty("file", stage(doc), h("progress", { value: fractionDone(doc), "aria-label": "Progress" }));
  if (doc.error) return failure("This document could not be read", doc.error);
  return empty("file", "This is a duplicate", h("a.button", linkTo(place(doc.duplicate_of)), "Open the first copy"));
}

function showDetails(doc) {
  const known = [
    ["Id", doc.document_id],
    ["Collection", doc.collection],
    ["Added", day(doc.date_added)],
    ["File", facts(doc)],
    ["Passages", String(doc.chunk_count)],
    ...doc.sources.map((source) => ["Source", source]),
    ...Object.entries(doc.metadata),
  ];
  const body = h("dl.facts", null, known.map(([term, value]) => [h("dt", null, term), h("dd", null, String(value))]));
  openDialog({ title: doc.filename, body });
}
