// An open document: its bar, its notices and its folios.

import { go, linkTo, place, placeInUrl } from "./address.js";
import { empty, failure, fill, h, iconButton, isTyping, onChange, toast } from "./dom.js";
import { documentActions } from "./actions.js";
import { Find } from "./find.js";
import { FindingsPanel } from "./findings.js";
import { Folios } from "./folios.js";
import { isEditable } from "./library.js";
import { forPeople } from "./messages.js";
import { closeNote } from "./notes.js";
import { WordPicker } from "./picking.js";
import { focusReference, linkReferences } from "./references.js";
import { goToCurrent, leavesEarlierReading, revisionNotice } from "./revisions.js";
import { Selection } from "./selection.js";
import { capital, count, dotted, facts, fractionDone, isPending, isPictured, isReadable, pageNoun, stage } from "./words.js";

const ZOOMS = [0.6, 0.8, 1, 1.25, 1.5, 2, 3];
// Browsers limit how often a page may rewrite its URL.
const SETTLE_MS = 150;

/** What a reader is built on. While this stays the same, it is only updated. */
export function readerBasis(doc) {
  if (!isReadable(doc)) return doc;
  return [doc.document_id, doc.filename, doc.collection, doc.status === "ready", doc.superseded_by, isEditable(doc), doc.page_count, doc.reading];
}

export class Reader {
  #doc;
  #folios;
  #find;
  #findings;
  #selection;
  #picker;
  #place;
  #settling;
  #life = new AbortController();
  #page = h("input", { inputmode: "numeric", autocomplete: "off" });
  #views = [];
  #revised = h("p.notice", { role: "status", hidden: true });
  #notices = h("div");

  /** Shows what can change while a document stays open. */
  update = onChange((doc) => fill(this.#notices, notices(doc)));

  constructor(doc) {
    this.#doc = doc;
    if (isReadable(doc)) this.#startReading();
    const standing = doc.status === "superseded" && `Version ${doc.version}, superseded`;
    const title = h("div.reader-title", null, h("h1.clip", { dir: "auto" }, doc.filename), h("small.clip", null, dotted(standing, doc.collection, facts(doc))));
    const reading = this.#folios && { find: () => this.#find.open(), addSection: () => this.#selection.addSection(), findingsButton: this.#findings.button };
    const actions = documentActions(doc, reading);
    const bar = h("header.reader-bar", null, title, this.#folios && this.#tools(), actions);
    const body = this.#folios ? [this.#find.element, this.#body()] : unreadable(doc);
    this.element = h("div.reader", null, bar, this.#revised, this.#notices, body);
  }

  #body() {
    return h("div.reader-body", null, h("div.reader-pages", null, this.#folios.element, this.#selection.elements), this.#findings.element);
  }

  #startReading() {
    const { signal } = this.#life;
    this.#folios = new Folios(this.#doc);
    this.#find = new Find(this.#doc, this.#folios);
    this.#selection = new Selection(this.#doc, this.#folios, signal);
    this.#picker = new WordPicker(this.#folios, toast);
    this.#findings = new FindingsPanel(this.#doc, this.#folios);
    this.#folios.addEventListener("text", () => this.#folios.shown.forEach((folio) => this.#link(folio)), { signal });
    this.#folios.addEventListener("moved", () => this.#onMoved(), { signal });
    addEventListener("keydown", (event) => this.#onKey(event) && event.preventDefault(), { signal });
  }

  async #link(folio) {
    if (await linkReferences(this.#doc, folio)) this.#folios.dispatchEvent(new Event("text"));
  }

  close() {
    this.#life.abort();
    clearTimeout(this.#settling);
    CSS.highlights.clear();
  }

  /** The notes that show stay through an outage, of which the page tells. */
  catchUp() {
    return this.#folios?.annotate().catch(() => {});
  }

  /** Moves to the place in the URL, if that has changed or the user asked for it again. */
  async follow(jump) {
    if (leavesEarlierReading(this.#doc)) return;
    this.#revised.textContent = revisionNotice(this.#doc);
    this.#revised.hidden = !this.#revised.textContent;
    this.#findings?.follow();
    const wanted = placeInUrl();
    if (!this.#folios || (!jump && JSON.stringify(wanted) === this.#place)) return;
    this.#place = JSON.stringify(wanted);
    clearTimeout(this.#settling);
    this.#selection.clear();
    for (const button of this.#views) button.ariaPressed = (button.value === "text") === wanted.asText;
    const page = (await this.#folios.open(wanted))?.facts.page;
    if (page) this.#page.value = page;
  }

  #onMoved() {
    const page = this.#folios.place()?.page;
    if (page && document.activeElement !== this.#page) this.#page.value = page;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#writePlace(), SETTLE_MS);
  }

  #writePlace() {
    const { page, at, isCited } = this.#folios.place() ?? {};
    if (at === undefined) return;
    const changes = { page, at: isCited ? null : at };
    this.#place = JSON.stringify({ ...placeInUrl(), ...changes });
    go(changes, { replace: true });
  }

  /** Tells whether the key meant something. */
  #onKey(event) {
    const { key, target, altKey, shiftKey } = event;
    const isCommand = event.ctrlKey || event.metaKey;
    if (event.defaultPrevented || altKey || document.querySelector("dialog[open]")) return false;
    if (isCommand && !shiftKey && key.toLowerCase() === "f") {
      this.#find.open();
      return true;
    }
    const isHere = target === document.body || target.id === "main" || this.element.contains(target);
    if (!isHere || isTyping(event)) return false;
    if ((key === "Home" || key === "End") && !shiftKey && !this.#findings.element.contains(target)) {
      this.#folios.goToEnd(key === "End");
      return true;
    }
    if (key === "Escape") return [closeNote(), this.#selection.clear()].includes(true);
    if (isCommand) return false;
    const letter = key.toLowerCase();
    if (letter === "w") this.#picker.begin(this.#find.takeMatch() ?? this.#selection.beginning);
    else if (letter === "r") focusReference(this.#folios, this.#selection.beginning?.start ?? this.#folios.placeAtTop()?.at ?? 0);
    else return this.#selection.onKey(letter);
    return true;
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
    return h("div.reader-tools", null, doc.page_count > 1 && pager, isPictured(doc.format) && this.#pictureTools());
  }

  #pictureTools() {
    let level = ZOOMS.indexOf(1);
    const zoom = (by) => () => {
      level = Math.min(Math.max(level + by, 0), ZOOMS.length - 1);
      this.#folios.zoom(ZOOMS[level]);
    };
    const show = (view) => () => {
      this.#writePlace();
      go({ view });
    };
    this.#views = [h("button", { onclick: show(null) }, "Page"), h("button", { onclick: show("text"), value: "text" }, "Text")];
    return [
      h("div.row", null, iconButton("minus", "Zoom out", zoom(-1)), iconButton("plus", "Zoom in", zoom(1))),
      h("div.segments", { role: "group", "aria-label": "Show as" }, this.#views),
    ];
  }
}

function notices(doc) {
  const { document_id, status, superseded_by, warnings, searchable, error } = doc;
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    goToCurrent(document_id, superseded_by, { replace: false });
  };
  const newer = superseded_by && h("a", { ...linkTo(place(superseded_by)), onclick }, "Open the newer version");
  const list = h("ul", { tabindex: 0 }, warnings.map((warning) => h("li", null, forPeople(warning))));
  const unfinished = searchable === "words" ? "It can be read and found by its words. Search by meaning and editing will follow." : "It is being read again.";
  return [
    status === "superseded" && h("p.notice", null, "This version is superseded. It is no longer searched, and cannot be edited. ", newer),
    isReadable(doc) && isPending(doc) && h("p.notice.calm", null, `${stage(doc)}. ${unfinished}`),
    isReadable(doc) && error && h("p.notice", null, `Its last reading failed. ${forPeople(error.message)}`),
    warnings.length > 0 && h("details.notice", null, h("summary", null, count(warnings.length, "warning")), list),
  ];
}

function unreadable(doc) {
  if (isPending(doc)) return empty("file", stage(doc), h("progress", { value: fractionDone(doc), "aria-label": "Progress" }));
  if (doc.error) return failure("This document could not be read", { message: forPeople(doc.error.message) });
  return empty("file", "This is a duplicate", h("a.button", linkTo(place(doc.duplicate_of)), "Open the first copy"));
}
