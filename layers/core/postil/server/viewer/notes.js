// Annotations in a folio's margin. Each takes one line, level with its passage, and opens into a card.

import { integer, linkTo, place } from "./address.js";
import { editAnnotation, labelsOf, removeAnnotation } from "./annotating.js";
import { focusMain } from "./dialog.js";
import { h, icon, iconButton, keyed, refill } from "./dom.js";
import { isEditable } from "./library.js";
import { Underlines } from "./underlines.js";
import { capital, count, dotted, pageNoun, rowGist, shortened, spoken } from "./words.js";

// Lines may overlap by this many pixels before their notes have to share one.
const SLACK = 2;

const keyOf = ({ session_id, chunk_id }) => `${session_id} ${chunk_id}`;

/** The margin whose card is open. There is one card at a time. */
let opener = null;

export function closeNote() {
  return opener?.close() ?? false;
}

export function noteChips(annotation) {
  const rest = [...Object.values(annotation.subtypes).map(spoken), ...annotation.tags.map((tag) => `#${tag}`)];
  const chips = [labelsOf(annotation).map((label) => h("span.chip.strong", null, label)), rest.map((text) => h("span.chip", null, text))];
  return chips.flat().length > 0 && h("div.chips", null, chips);
}

export class Margin {
  element = h("div.margin");
  #doc;
  #folio;
  #notes = [];
  #lines = [];
  #open = null;
  #drawn;
  #isFirst = true;
  #underlines = new Underlines("phrase");

  constructor(doc, folio) {
    this.#doc = doc;
    this.#folio = folio;
  }

  show(annotations) {
    for (const { element } of this.#folio.blocks) element.classList.remove("noted");
    this.#notes = annotations.map((each) => ({ key: keyOf(each), annotation: each, blocks: this.#folio.blocksIn(each) }));
    for (const { element } of this.#notes.flatMap((note) => note.blocks)) element.classList.add("noted");
    this.#folio.worded.then(() => this.underlinePhrases());
    const cited = this.#isFirst && this.#notes.find(({ annotation }) => annotation.start === integer("start"));
    this.#isFirst = false;
    if (cited) this.#show(cited.key);
    else this.align();
  }

  underlinePhrases() {
    const phrases = this.#notes.map((note) => note.annotation).filter(({ chunk_id }) => chunk_id.startsWith("range-"));
    this.#underlines.show(phrases.flatMap((phrase) => this.#folio.rangesOf(phrase)));
  }

  /** Opens the note on just that range, or else one that overlaps it, and tells whether there is one. */
  openAt({ start, end }) {
    const near = this.#notes.filter(({ annotation }) => annotation.start < end && start < annotation.end);
    const note = near.findLast(({ annotation }) => annotation.start === start && annotation.end === end) ?? near.at(-1);
    if (note) this.#show(note.key);
    return Boolean(note);
  }

  close() {
    const line = this.#lines.find(({ notes }) => notes.some((note) => note.key === this.#open));
    const hadFocus = this.element.contains(document.activeElement);
    this.#open = opener = null;
    this.align();
    if (line && hadFocus) keyed(this.element, line.notes[0].key)?.focus({ preventScroll: true });
    return Boolean(line) && this.element.isConnected;
  }

  #show(key) {
    if (opener !== this) opener?.close();
    opener = this;
    this.#open = key;
    this.align();
  }

  #showInView(key) {
    this.#show(key);
    this.element.querySelector(".card").scrollIntoView({ block: "nearest" });
  }

  /** Notes never push one another down. Those whose rows are closer than a line's height share a line. */
  align() {
    if (!this.element.isConnected || !(this.#notes.length || this.#lines.length)) return;
    const height = parseFloat(getComputedStyle(this.element).getPropertyValue("--note-line"));
    const origin = this.element.getBoundingClientRect();
    const placed = this.#notes.map((note) => {
      const box = note.blocks[0]?.element.getBoundingClientRect() ?? origin;
      const centring = box.height < 2 * height ? (box.height - height) / 2 : 0;
      return { note, top: box.top - origin.top + centring, reach: origin.left - box.right };
    });
    this.#lines = [];
    for (const { note, top, reach } of placed.sort((one, other) => one.top - other.top)) {
      const last = this.#lines.at(-1);
      if (last && top < last.top + height - SLACK) last.notes.push(note);
      else this.#lines.push({ top, reach, notes: [note] });
    }
    const drawn = JSON.stringify([this.#open, this.#lines.map(({ notes }) => notes.map((note) => [note.key, note.annotation.version]))]);
    if (drawn !== this.#drawn) this.#draw();
    this.#drawn = drawn;
    this.#lines.forEach(({ top, reach }, at) => {
      this.element.children[at].style.top = `${top}px`;
      this.element.children[at].style.setProperty("--reach", `${Math.max(reach, 0)}px`);
    });
  }

  #draw() {
    for (const { element } of this.#folio.blocks) element.classList.remove("pointed", "opened");
    refill(this.element, this.#lines.map(({ notes }) => this.#line(notes)));
  }

  #line(notes) {
    const isOpen = notes.some((note) => note.key === this.#open);
    const blocks = notes.flatMap((note) => note.blocks);
    const [{ key, annotation }] = notes;
    const isShared = notes.length > 1;
    const label = isShared ? count(notes.length, "note") : labelsOf(annotation)[0];
    const said = (!isShared && (annotation.summary || annotation.notes)) || notes.map((note) => rowGist(note.annotation.text)).join(" / ");
    const button = h(
      "button.note",
      {
        "data-key": key,
        "data-count": isShared && notes.length,
        "aria-expanded": isOpen,
        onclick: () => (isOpen ? this.close() : this.#showInView(key)),
        ...pointingAt(blocks),
      },
      label && h("span.note-label.clip", null, label),
      " ",
      h("span.note-text.clip", { dir: "auto" }, shortened(said, 200)),
    );
    if (isOpen) for (const { element } of blocks) element.classList.add("opened");
    const close = iconButton("close", "Close the note", () => this.close(), { class: "small card-close", "data-key": "close" });
    const askedFirst = notes.toSorted((one, other) => (other.key === this.#open) - (one.key === this.#open));
    return h("div.note-line", null, button, isOpen && h("div.card", { tabindex: -1 }, close, askedFirst.map((note) => this.#inFull(note))));
  }

  #inFull({ key, annotation, blocks }) {
    const id = this.#doc.document_id;
    const { keywords, summary, notes, related } = annotation;
    const refocus = () => (keyed(this.element, `edit ${key}`) ? keyed(this.element, `edit ${key}`).focus() : focusMain());
    const actions = [
      h("button", { "data-key": `edit ${key}`, onclick: () => editAnnotation(id, annotation, refocus) }, icon("pencil"), "Edit"),
      h("button.quiet", { onclick: () => removeAnnotation(id, annotation, focusMain) }, "Remove"),
    ];
    return h(
      "article",
      { dir: "auto", ...pointingAt(blocks) },
      h("a.note-quote.clip", linkTo(place(id, annotation)), rowGist(annotation.text)),
      noteChips(annotation),
      summary && h("p", null, summary),
      notes && h("p.faint", null, notes),
      keywords.length > 0 && h("p.faint", null, `Keywords: ${keywords.join(", ")}`),
      related.map((target) => relationOf(this.#doc, target)),
      isEditable(this.#doc) && h("div.row.note-actions", null, actions),
    );
  }
}

function pointingAt(blocks) {
  const point = (wanted) => () => blocks.forEach(({ element }) => element.classList.toggle("pointed", wanted));
  return { onpointerenter: point(true), onpointerleave: point(false), onfocusin: point(true), onfocusout: point(false) };
}

function relationOf(doc, target) {
  const name = dotted(capital(spoken(target.relation_type)), target.page && `${pageNoun(doc.format)} ${target.page}`);
  return h(
    "a.relation",
    linkTo(place(doc.document_id, target)),
    h("span.row", null, icon("arrow"), name),
    h("span", null, shortened(rowGist(target.text), 160)),
  );
}
