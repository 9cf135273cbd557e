// The document beside the grid, open at a cell's evidence. Words that are selected in it can become evidence.

import { askAhead, folioPath, forgetAhead, pageImageUrl } from "./api.js";
import { fill, h } from "./dom.js";
import { Find } from "./find.js";
import { Folios } from "./folios.js";
import { WordPicker } from "./picking.js";
import { gist } from "./words.js";

const MAX_ZOOM = 1.8;
// Of the page's width, on each side of its text.
const SIDE_SHARE = 0.02;

/** The margin's notes would take the page's room, and the grid tells of the findings already. */
class BareFolios extends Folios {
  async annotate() {}
}

const placeOf = ({ page = 1, start = null, end = null } = {}) => ({ page, start, end });

export class EvidencePage {
  element = h("div.evidence-page");
  /** `{start, end, text}`, or null. */
  selected = null;
  /** Whether a page is shown as text rather than as its picture. On a phone the picture's words are too small to read. */
  asText = matchMedia("(width < 40rem)").matches;
  #reading;
  #folios;
  #find;
  #picker;
  #say;
  #askedAhead;

  /** `onSelect` is called whenever `selected` has changed. `say` tells the user something. `signal` ends the listening. */
  constructor({ onSelect, say }, signal) {
    this.#say = say;
    const follow = () => {
      const selected = this.#selection();
      if (JSON.stringify(selected) === JSON.stringify(this.selected)) return;
      this.selected = selected;
      onSelect(selected);
    };
    document.addEventListener("selectionchange", follow, { signal });
    signal.addEventListener("abort", () => forgetAhead(this.#askedAhead));
  }

  /** Without a quotation, it shows the document's beginning. */
  async open(doc, quotation) {
    const reading = `${doc.document_id} ${doc.reading}`;
    if (reading !== this.#reading) {
      CSS.highlights.clear();
      this.#reading = reading;
      this.#folios = new BareFolios(doc);
      this.#find = new Find(doc, this.#folios);
      this.#picker = new WordPicker(this.#folios, this.#say);
      fill(this.element, this.#find.element, this.#folios.element);
    }
    this.clearSelection();
    this.#find.takeMatch();
    const folios = this.#folios;
    const folio = await folios.open({ ...placeOf(quotation), at: null, asText: this.asText });
    if (folio) fitToText(folios, folio);
  }

  close() {
    CSS.highlights.clear();
    this.#reading = this.#folios = this.#find = this.#picker = null;
    fill(this.element);
  }

  /** `by` is 1 or -1. */
  scroll(by) {
    this.#folios?.element.scrollBy(0, (by * this.#folios.element.clientHeight) / 3);
  }

  find() {
    this.#find?.open();
  }

  pickWords() {
    this.#picker?.begin(this.#find.takeMatch() ?? this.selected);
  }

  clearSelection() {
    if (this.selected) getSelection().removeAllRanges();
  }

  /** Makes the very requests that `open` will, so that their replies are there by then. */
  async fetchAhead(doc, quotation) {
    const { page, start, end } = placeOf(quotation);
    const path = folioPath(doc.document_id, { page: doc.page_count && page, at: start, start, end, asText: this.asText });
    if (path === this.#askedAhead) return;
    forgetAhead(this.#askedAhead);
    this.#askedAhead = path;
    const folio = await askAhead(path);
    if (folio?.image) await Object.assign(new Image(), { src: pageImageUrl(doc.document_id, folio.page) }).decode();
  }

  #selection() {
    const covered = this.#folios?.selected() ?? [];
    if (!covered.length) return null;
    // In Firefox the selection's own `toString` may give a form field's selection instead.
    const text = gist(covered.map((part) => part.folio.sourceOf(part)).join("\n"));
    return { start: covered[0].start, end: covered.at(-1).end, text };
  }
}

/** Half a window is little room for a page, so its empty sides are left out of view. */
function fitToText(folios, { facts, content }) {
  const boxes = facts.image?.blocks.map(({ box }) => box) ?? [];
  if (!boxes.length) return folios.zoom(1);
  const left = Math.min(...boxes.map((box) => box[0])) - SIDE_SHARE;
  const right = Math.max(...boxes.map((box) => box[2])) + SIDE_SHARE;
  folios.zoom(Math.min(Math.max(1 / (right - left), 1), MAX_ZOOM));
  folios.showCitation();
  const [page, view] = [content, folios.element].map((element) => element.getBoundingClientRect());
  folios.element.scrollLeft += page.left + ((left + right) / 2) * page.width - (view.left + folios.element.clientWidth / 2);
}
