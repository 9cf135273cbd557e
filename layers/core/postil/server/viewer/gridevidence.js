// The document beside the grid, open at a cell's evidence. Words that are selected in it can become evidence.

import { askAhead, folioPath, pageImageUrl } from "./api.js";
import { fill, h } from "./dom.js";
import { Find } from "./find.js";
import { Folios } from "./folios.js";

/** The margin's notes would take the page's room, and the grid tells of the findings already. */
class BareFolios extends Folios {
  async annotate() {}
}

const placeOf = ({ page = 1, start = null, end = null } = {}) => ({ page, start, end });

export class EvidencePage {
  element = h("div.evidence-page");
  /** `{start, end, text}`, or null. */
  selected = null;
  /** Whether a page is shown as text rather than as its picture. */
  asText = false;
  #reading;
  #folios;
  #find;
  #askedAhead;

  /** `onSelect` is called whenever `selected` has changed. `signal` ends the listening. */
  constructor(onSelect, signal) {
    const follow = () => {
      const selected = this.#selection();
      if (JSON.stringify(selected) === JSON.stringify(this.selected)) return;
      this.selected = selected;
      onSelect(selected);
    };
    document.addEventListener("selectionchange", follow, { signal });
  }

  /** Without a quotation, it shows the document's beginning. */
  open(doc, quotation) {
    const reading = `${doc.document_id} ${doc.reading}`;
    if (reading !== this.#reading) {
      CSS.highlights.clear();
      this.#reading = reading;
      this.#folios = new BareFolios(doc);
      this.#find = new Find(doc, this.#folios);
      fill(this.element, this.#find.element, this.#folios.element);
    }
    if (this.selected) getSelection().removeAllRanges();
    return this.#folios.open({ ...placeOf(quotation), at: null, asText: this.asText });
  }

  close() {
    CSS.highlights.clear();
    this.#reading = this.#folios = this.#find = null;
    fill(this.element);
  }

  find() {
    this.#find?.open();
  }

  /** Makes the very requests that `open` will, so that their replies are there by then. */
  async fetchAhead(doc, quotation) {
    const { page, start, end } = placeOf(quotation);
    const path = folioPath(doc.document_id, { page: doc.page_count && page, at: start, start, end, asText: this.asText });
    if (path === this.#askedAhead) return;
    this.#askedAhead = path;
    const folio = await askAhead(path);
    if (folio?.image) await Object.assign(new Image(), { src: pageImageUrl(doc.document_id, folio.page) }).decode();
  }

  #selection() {
    const selection = getSelection();
    if (selection.isCollapsed || !this.#folios) return null;
    const covered = this.#folios.shown.map((folio) => folio.offsetsOf(selection.getRangeAt(0))).filter(Boolean);
    if (!covered.length) return null;
    return { start: covered[0].start, end: covered.at(-1).end, text: selection.toString().replace(/\s+/g, " ").trim() };
  }
}
