// What the user has selected in the document, and what can be done with it. A click, J or K selects a whole block.

import { citation } from "./address.js";
import { editAnnotation } from "./annotating.js";
import { field, focusMain, openDialog } from "./dialog.js";
import { h, icon, iconButton, toast } from "./dom.js";
import { addEntry } from "./editing.js";
import { isEditable } from "./library.js";
import { closeNote } from "./notes.js";
import { recordFinding } from "./recording.js";
import { gist, shortened } from "./words.js";

const TITLE_CHARS = 200;
// Around a line of a picture, which is thinner than a fingertip.
const REACH_PX = 4;

export class Selection {
  #doc;
  #folios;
  /** `{page, start, end, text}`, with `block` if a whole one was picked. */
  #chosen = null;
  #quote = h("span.unseen", { role: "status" });
  #actions;
  #opening = null;

  /** `signal` ends its listening to the page. */
  constructor(doc, folios, signal) {
    this.#doc = doc;
    this.#folios = folios;
    this.#actions = [
      { key: "c", name: "copy", label: "Copy", run: ({ text }) => copy(text, "Copied") },
      { key: "l", name: "link", label: "Copy link", run: (chosen) => copy(citation(doc.document_id, chosen), "Copied the link") },
      ...(isEditable(doc) ? this.#editingActions() : []),
    ];
    const buttons = this.#actions.map(({ key, name, label, run }) => {
      const attributes = { onclick: () => run(this.#chosen), title: `${label} (${key.toUpperCase()})`, "aria-keyshortcuts": key };
      return h("button.quiet", attributes, icon(name), label);
    });
    const keepSelection = (event) => event.preventDefault();
    const attributes = { role: "group", "aria-label": "The selection", hidden: true, onmousedown: keepSelection };
    this.bar = h("div.selection-bar", attributes, buttons, iconButton("close", "Clear the selection", () => (this.clear(), focusMain())));
    this.elements = [this.bar, this.#quote];
    folios.element.addEventListener("click", (event) => this.#onClick(event));
    document.addEventListener("selectionchange", () => this.#onSelected(), { signal });
    document.addEventListener("copy", (event) => this.#onCopy(event), { signal });
  }

  #editingActions() {
    const done = () => (this.clear(), focusMain());
    const showNote = (saved) => {
      done();
      if (saved) this.#folios.shown.find((folio) => folio.holds(saved.start))?.margin.openAt(saved);
    };
    const annotate = ({ start, end, block }) => editAnnotation(this.#doc.document_id, { start, end, isPhrase: !block }, showNote);
    return [
      { key: "a", name: "pencil", label: "Annotate", run: this.#alone(annotate) },
      { key: "f", name: "grid", label: "Finding", run: this.#alone((chosen) => recordFinding(this.#doc, chosen, done)) },
      { key: "s", name: "entry", label: "Section", run: this.#alone(() => this.addSection()) },
    ];
  }

  /** A form takes a request to open. Until then, another key or click would open a second one over it. */
  #alone(open) {
    return (chosen) => (this.#opening ??= open(chosen).finally(() => (this.#opening = null)));
  }

  addSection() {
    const words = this.#chosen?.text.trim().split("\n")[0].replace(/\s+/g, " ").trim().slice(0, TITLE_CHARS);
    // The dots between a row's cells are not in the document.
    const firstCell = this.#chosen?.block ? words.split(" · ")[0] : words;
    return addEntry(this.#doc, this.#chosen?.start ?? this.#folios.place()?.at ?? 0, words, firstCell);
  }

  /** Tells whether there was anything to clear. */
  clear() {
    const had = Boolean(this.#chosen);
    if (had && !this.#chosen.block) getSelection().removeAllRanges();
    this.#choose(null);
    return had;
  }

  /** The range of offsets from which picking words begins: all of a phrase, or a block's first letter. */
  get beginning() {
    const block = this.#chosen?.block;
    if (!block) return this.#chosen;
    const folio = this.#folios.shown.find((each) => each.blocks.includes(block));
    return folio?.firstLetterOf(block);
  }

  /** Tells whether the key meant something. */
  onKey(key) {
    const action = this.#chosen && this.#actions.find((each) => each.key === key);
    if (action) action.run(this.#chosen);
    else if (key === "j" || key === "k") this.#step(key === "j" ? 1 : -1);
    else return false;
    return true;
  }

  #choose(chosen) {
    this.#chosen?.block?.element.classList.remove("picked");
    this.#chosen = chosen;
    chosen?.block?.element.classList.add("picked");
    this.bar.hidden = !chosen;
    this.#quote.textContent = chosen ? `Selected: ${shortened(chosen.text, 300)}` : "";
  }

  #pick(folio, block) {
    getSelection().removeAllRanges();
    this.#choose({ page: folio.facts.page, start: block.start, end: block.end, text: gist(folio.sourceOf(block)), block });
    if (!folio.margin.openAt(block)) closeNote();
  }

  #step(by) {
    const all = this.#folios.shown.flatMap((folio) => folio.blocks.map((block) => ({ folio, block })));
    const from = this.#chosen?.start ?? this.#folios.place()?.at ?? 0;
    const here = all.findIndex(({ block }) => block.end > from);
    const { folio, block } = all[this.#chosen ? here + by : here] ?? {};
    if (!block) return;
    this.#pick(folio, block);
    this.#folios.element.focus({ preventScroll: true });
    block.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #onClick({ target, clientX: x, clientY: y }) {
    if (!target.isConnected || target.closest("a, button, .margin") || !getSelection().isCollapsed) return;
    const folio = this.#folios.shown.find(({ content }) => content.contains(target));
    const isHit = ({ element }) => {
      const box = element.getBoundingClientRect();
      return box.left - REACH_PX <= x && x <= box.right + REACH_PX && box.top - REACH_PX <= y && y <= box.bottom + REACH_PX;
    };
    const offCentre = ({ element }) => Math.abs(element.getBoundingClientRect().top + element.offsetHeight / 2 - y);
    const [block] = folio?.blocks.filter(isHit).sort((one, other) => offCentre(one) - offCentre(other)) ?? [];
    if (block && block !== this.#chosen?.block) return this.#pick(folio, block);
    this.clear();
    closeNote();
  }

  #onSelected() {
    const covered = this.#folios.selected();
    const [first, last] = [covered[0], covered.at(-1)];
    if (first) this.#choose({ page: first.folio.facts.page, start: first.start, end: last.end, text: selectedText(getSelection()) });
    else if (!this.#chosen?.block) this.#choose(null);
  }

  #onCopy(event) {
    const isOnPicture = getSelection().anchorNode?.parentElement?.closest(".leaf");
    if (!this.#chosen || !(this.#chosen.block || isOnPicture) || event.target.closest?.("input, textarea, dialog")) return;
    if (this.#chosen.block && !getSelection().isCollapsed) return;
    event.clipboardData.setData("text/plain", this.#chosen.text);
    event.preventDefault();
  }
}

/** Each word of a picture ends in a space, which is not wanted at the end of a line. */
const selectedText = (selection) => selection.toString().replace(/ +$/gm, "").trim();

async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP.
    const box = h("textarea", { readonly: true, rows: 3, onfocus: () => box.select() }, text);
    openDialog({ title: "Copy this", body: field("The browser does not let this page copy it for you", box) });
  }
}
