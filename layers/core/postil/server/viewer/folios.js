// A document's folios in one scroller. It starts at a place, and grows as either end comes near.

import { linkedPageFetched } from "./ahead.js";
import { Anchor } from "./anchor.js";
import { about, every, folioPath, request } from "./api.js";
import { failure, fill, h, loading, toast } from "./dom.js";
import { Folio } from "./folio.js";
import { isSheets } from "./words.js";

// Past this, folios far from the view are dropped, so that a long read does not fill the memory.
const KEPT = 12;
const NEAR_PX = 600;
// What counts as being read lies this far below the top.
const READING_LINE = 48;
const PADDING = 24;
const LEAST_ABOVE_PX = 4;
const PAST_THE_END = 10 ** 11;
const MARKS = ".highlight, .prose mark";

const clamp = (share) => Math.min(Math.max(share || 0, 0), 1);

/** Sends `moved` when the user has gone elsewhere in the document, and `text` when more of its text is shown. */
export class Folios extends EventTarget {
  element = h("div.scroller", { tabindex: 0, role: "region", "aria-label": "The document" });
  shown = [];
  #doc;
  #values = {};
  #opening = null;
  #edges = { previous: h("div.edge"), next: h("div.edge") };
  #busy = new Set();
  #anchor = new Anchor(this.element);
  #nearing = new IntersectionObserver((seen) => seen.forEach((each) => each.isIntersecting && this.#grow(each.target)), {
    root: this.element,
    rootMargin: `${NEAR_PX}px`,
  });
  #resizing = new ResizeObserver(() => {
    this.#anchor.restore();
    for (const folio of this.shown) folio.margin.align();
  });

  constructor(doc) {
    super();
    this.#doc = doc;
    this.element.classList.toggle("sheets", isSheets(doc.format));
    this.element.onscroll = () => this.#followUser();
  }

  /** Shows the offset `at`, or else the cited range, or else the page. Resolves with the folio, unless it failed. */
  async open({ page, start, end, at, asText }) {
    this.#values = { start, end, asText };
    return this.#load({ page: this.#doc.page_count && page, at: at ?? start }, (folio) => {
      const mark = at === null && this.#mark();
      if (mark) this.showCitation();
      else this.#showOffset(folio, at ?? start ?? 0);
    });
  }

  /** A long citation begins higher up than a short one, so that its end is in view too. */
  showCitation() {
    const marks = [...this.element.querySelectorAll(MARKS)];
    if (!marks.length) return;
    const [first, last] = [marks[0], marks.at(-1)].map((mark) => mark.getBoundingClientRect());
    const view = this.element.clientHeight;
    const centred = (view - (last.bottom - first.top)) / 2;
    this.#anchor.hold(marks[0], 0, Math.min(Math.max(centred, LEAST_ABOVE_PX), view / 4));
    this.#showSideways(first);
  }

  async goToEnd(isLast) {
    const turn = isLast ? { page: this.#doc.page_count, at: PAST_THE_END } : { at: 0, page: this.#doc.page_count && 1 };
    const hold = ({ element }) => this.#anchor.hold(element, Number(isLast), isLast ? this.element.clientHeight - PADDING : PADDING);
    if (await this.#load(turn, hold)) this.dispatchEvent(new Event("moved"));
  }

  /** Brings a range into view, wherever it lies, and leaves the citation as it is. */
  async reveal({ page, start, end }) {
    const opening = (this.#opening = {});
    const shown = this.shown.find((folio) => folio.holds(start));
    const loading = shown ?? this.#load({ page, at: start }, (folio) => this.#showOffset(folio, start));
    const own = shown ? opening : this.#opening;
    const folio = await loading;
    await folio?.worded;
    if (!folio || own !== this.#opening) return;
    const element = folio.blocksIn({ start, end })[0]?.element ?? folio.element;
    const [box, whole] = [(folio.rangesOf({ start, end })[0] ?? element).getBoundingClientRect(), element.getBoundingClientRect()];
    if (!shown || !this.#isInView(box)) this.#bringIntoView(element, clamp((box.top - whole.top) / whole.height));
    this.#showSideways(box);
    for (const edge of Object.values(this.#edges)) this.#nearing.observe(edge);
    this.dispatchEvent(new Event("moved"));
  }

  zoom(factor) {
    this.#followUser();
    const mark = this.#visibleMark();
    if (mark) this.#anchor.holdStill(mark, 0);
    this.element.style.setProperty("--zoom", factor);
    this.#anchor.restore();
    if (mark) this.#showSideways(mark.getBoundingClientRect());
  }

  /** The `page` and the offset `at` that are being read, and whether the citation `isCited` is in view. */
  place() {
    if (!this.shown.length) return null;
    const mark = this.#visibleMark();
    if (mark) return { page: this.shown.find((folio) => folio.element.contains(mark)).facts.page, at: this.#values.start, isCited: true };
    return this.placeAtTop();
  }

  /** The `page` and the offset `at` near the top of the view. */
  placeAtTop() {
    if (!this.shown.length) return null;
    const { folio, block, share } = this.#atReadingLine();
    const at = block ? block.start + Math.floor(share * (block.end - block.start - 1)) : folio.facts.start;
    return { page: folio.facts.page, at };
  }

  /** The browser's selection, as `{folio, start, end}` for each folio whose words it covers. */
  selected() {
    const selection = getSelection();
    if (selection.isCollapsed) return [];
    // Firefox splits a selection into several ranges, around whatever cannot be selected.
    const range = selection.getRangeAt(0).cloneRange();
    const last = selection.getRangeAt(selection.rangeCount - 1);
    range.setEnd(last.endContainer, last.endOffset);
    return this.shown.map((folio) => ({ folio, ...folio.offsetsOf(range) })).filter(({ end }) => end);
  }

  /** Fetches the annotations of these folios again. */
  async annotate(folios = this.shown) {
    if (!folios.length) return;
    const range = { start: folios[0].facts.start, end: folios.at(-1).facts.end };
    const all = await every("annotations", (cursor) => about(this.#doc.document_id, "annotations", { ...range, cursor }));
    if (all.length) this.#keepingPlace(() => this.element.classList.add("annotated"));
    for (const folio of folios) folio.margin.show(all.filter(({ start }) => folio.holds(start)));
  }

  async #load(turn, show) {
    const opening = (this.#opening = {});
    this.#nearing.disconnect();
    this.#busy = new Set();
    if (!this.shown.length) fill(this.element, loading("Opening the document…"));
    try {
      const folio = await this.#fetch(turn);
      if (opening !== this.#opening) return null;
      this.#resizing.disconnect();
      this.shown = [folio];
      for (const edge of Object.values(this.#edges)) fill(edge);
      fill(this.element, this.#edges.previous, folio.element, this.#edges.next);
      this.#welcome(folio);
      show(folio);
      for (const edge of Object.values(this.#edges)) this.#nearing.observe(edge);
      return folio;
    } catch (error) {
      if (opening !== this.#opening) return null;
      this.shown = [];
      fill(this.element, failure("This place did not open", error, () => this.#load(turn, show)));
      return null;
    }
  }

  async #fetch(turn) {
    return new Folio(this.#doc, await request("GET", folioPath(this.#doc.document_id, { ...turn, ...this.#values })));
  }

  #welcome(folio) {
    this.#resizing.observe(folio.content);
    folio.worded.then(() => this.dispatchEvent(new Event("text")));
    if (!folio.facts.is_annotated) return;
    this.element.classList.add("annotated");
    this.annotate([folio]).catch((error) => toast(`Some annotations did not load. ${error.message}`));
  }

  async #grow(edge) {
    const isNext = edge === this.#edges.next;
    const outer = this.shown.at(isNext ? -1 : 0);
    const [busy, turn] = [this.#busy, outer?.facts[isNext ? "next" : "previous"]];
    if (!turn || busy.has(edge)) return;
    busy.add(edge);
    try {
      await linkedPageFetched;
      const added = await this.#fetch(turn);
      if (busy !== this.#busy) return;
      // The folio that it follows on from may have been dropped meanwhile.
      if (outer === this.shown.at(isNext ? -1 : 0)) this.#keepingPlace(() => this.#add(added, edge, isNext));
      // Observed anew, since the edge may still be near.
      this.#nearing.unobserve(edge);
      this.#nearing.observe(edge);
    } catch (error) {
      if (busy === this.#busy) fill(edge, failure("The rest did not load", error, () => this.#grow(edge)));
    } finally {
      busy.delete(edge);
    }
  }

  #add(folio, edge, isNext) {
    const view = this.element.getBoundingClientRect();
    const isFar = ({ element }) => {
      const box = element.getBoundingClientRect();
      return box.bottom < view.top - 2 * NEAR_PX || box.top > view.bottom + 2 * NEAR_PX;
    };
    const surplus = this.shown.length + 1 - KEPT;
    const farEnd = isNext ? this.shown : this.shown.toReversed();
    const dropped = farEnd.slice(0, Math.max(surplus, 0)).filter(isFar);
    for (const { element, content } of dropped) {
      this.#resizing.unobserve(content);
      element.remove();
    }
    const kept = this.shown.filter((each) => !dropped.includes(each));
    this.shown = isNext ? [...kept, folio] : [folio, ...kept];
    fill(edge);
    edge[isNext ? "before" : "after"](folio.element);
    this.#welcome(folio);
  }

  #keepingPlace(change) {
    this.#followUser();
    change();
    this.#anchor.restore();
  }

  #followUser() {
    if (!this.#anchor.isLeft || !this.shown.length) return;
    const { folio, block, share } = this.#atReadingLine();
    this.#anchor.holdStill((block ?? folio).element, share);
    this.dispatchEvent(new Event("moved"));
  }

  #atReadingLine() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const line = this.element.getBoundingClientRect().top + READING_LINE;
    const reaches = ({ element }) => element.getBoundingClientRect().bottom > line;
    // The last page may be too short ever to reach the line.
    const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - PADDING && !this.shown.at(-1).facts.next;
    const folio = (!isAtEnd && this.shown.find(reaches)) || this.shown.at(-1);
    const block = folio.blocks.find(reaches) ?? folio.blocks.at(-1);
    const box = block?.element.getBoundingClientRect();
    return { folio, block, share: block ? clamp((line - box.top) / box.height) : 0 };
  }

  #showOffset(folio, offset) {
    const block = offset > folio.facts.start && (folio.blocks.find(({ end }) => end > offset) ?? folio.blocks.at(-1));
    if (block) this.#anchor.hold(block.element, clamp((offset - block.start) / (block.end - block.start)), READING_LINE);
    else this.#anchor.hold(folio.element, 0, PADDING);
  }

  #bringIntoView(element, share) {
    this.#anchor.hold(element, share, this.element.clientHeight / 4);
    this.#showSideways(element.getBoundingClientRect());
  }

  #showSideways(box) {
    const { left } = this.element.getBoundingClientRect();
    const width = this.element.clientWidth;
    if (box.left < left || box.right > left + width) this.element.scrollLeft += box.left - left - Math.max((width - box.width) / 2, PADDING);
  }

  #mark() {
    return this.element.querySelector(MARKS);
  }

  #visibleMark() {
    const [view, mark] = [this.element.getBoundingClientRect(), this.#mark()];
    const top = mark?.getBoundingClientRect().top;
    return top >= view.top && top < view.bottom ? mark : null;
  }

  #isInView(box) {
    const view = this.element.getBoundingClientRect();
    return box.top >= view.top + READING_LINE && box.bottom <= view.bottom - 2 * READING_LINE;
  }
}
