// One folio: a page's picture with its words, or a part of the text. It translates between the screen and offsets.

import { about, pageImageUrl } from "./api.js";
import { failure, fill, fromServer, h, toast } from "./dom.js";
import { lettersOf } from "./letters.js";
import { Margin } from "./notes.js";
import { textLayer } from "./textlayer.js";
import { capital, pageNoun } from "./words.js";

const overlapping = (parts, { start, end }) => parts.filter((part) => part.start < end && part.end > start);

export class Folio {
  #doc;
  #source;
  /** What holds text on the screen: a text's blocks, or a picture's words. */
  #runs = [];

  /** `facts` are the server's. `worded` resolves once the folio's text is on the screen. */
  constructor(doc, facts) {
    this.#doc = doc;
    this.facts = facts;
    this.#source = [...facts.text];
    this.margin = new Margin(doc, this);
    this.content = facts.image ? this.#leaf() : this.#prose();
    const classes = [facts.image && "picture", facts.begins_page && "begins-page", facts.ends_page && "ends-page"];
    this.element = h(["div.folio", ...classes.filter(Boolean)].join("."), { "data-page": facts.page }, this.content, this.margin.element);
    const placed = (element) => ({ element, start: Number(element.dataset.start), end: Number(element.dataset.end) });
    this.blocks = [...this.content.querySelectorAll("[data-start]")].map(placed);
    if (!facts.image) this.#runs = this.blocks;
    this.worded = facts.image ? this.#addWords() : Promise.resolve();
  }

  holds(offset) {
    return this.facts.start <= offset && offset < this.facts.end;
  }

  blocksIn(range) {
    return overlapping(this.blocks, range);
  }

  sourceOf({ start, end }) {
    return this.#source.slice(Math.max(start - this.facts.start, 0), end - this.facts.start).join("");
  }

  /** The DOM ranges that show these offsets. */
  rangesOf({ start, end }) {
    return overlapping(this.#runs, { start, end }).flatMap((run) => {
      const letters = this.#letters(run).filter(({ offset }) => start <= offset && offset < end);
      if (!letters.length) return [];
      const [first, last] = [letters[0], letters.at(-1)];
      const range = new Range();
      range.setStart(first.node, first.at);
      range.setEnd(last.node, last.at + last.size);
      return [range];
    });
  }

  /** The offsets of the first letter that a range shows, or null. */
  firstLetterOf(range) {
    const [first] = this.rangesOf(range);
    const start = first && this.offsetsOf(first).start;
    return first ? { start, end: start + 1 } : null;
  }

  /** The offsets that a DOM range covers here, or null. */
  offsetsOf(range) {
    const isCovered = ({ node, at, size }) => range.isPointInRange(node, at) && range.isPointInRange(node, at + size);
    const touched = range.intersectsNode(this.content) ? this.#runs.filter((run) => range.intersectsNode(run.element)) : [];
    const ends = [...touched.slice(0, 2), ...touched.slice(-2)];
    const offsets = ends.flatMap((run) => this.#letters(run).filter(isCovered)).map((letter) => letter.offset);
    offsets.sort((one, other) => one - other);
    return offsets.length ? { start: offsets[0], end: offsets.at(-1) + 1 } : null;
  }

  /** `change` may cut and move text nodes, but leaves the text as it is. */
  rewrite(change) {
    change();
    for (const run of this.#runs) run.letters = null;
    this.margin.underlinePhrases();
  }

  #letters(run) {
    return (run.letters ??= lettersOf(run.element, this.sourceOf(run), run.start));
  }

  #leaf() {
    const { page, image } = this.facts;
    const over = (name, [left, top, right, bottom], attributes) => {
      const span = h(name, attributes);
      const shares = Object.entries({ left, top, width: right - left, height: bottom - top });
      for (const [side, share] of shares) span.style[side] = `${share * 100}%`;
      return span;
    };
    const source = pageImageUrl(this.#doc.document_id, page);
    const picture = h("img", { src: source, alt: `Page ${page ?? 1}`, draggable: "false" });
    const fault = h("div.leaf-fault", { hidden: true });
    const leaf = h(
      "div.leaf",
      null,
      picture,
      image.highlights.map((box) => over("span.highlight", box)),
      image.blocks.map(({ box, start, end }) => over("span.block", box, { "data-start": start, "data-end": end })),
      fault,
    );
    leaf.style.aspectRatio = picture.style.aspectRatio = `${image.width} / ${image.height}`;
    picture.onerror = () => {
      const retry = () => {
        fault.hidden = true;
        picture.src = source;
      };
      fill(fault, failure("The page could not be shown", { message: "Its words are under the Text button." }, retry));
      fault.hidden = false;
    };
    return leaf;
  }

  async #addWords() {
    const { page, image } = this.facts;
    // The server draws one page at a time, and the picture matters more.
    const picture = this.content.querySelector("img");
    await new Promise((done) => ["load", "error"].forEach((kind) => picture.addEventListener(kind, done)));
    if (!this.element.isConnected) return;
    try {
      const { blocks } = await about(this.#doc.document_id, `pages/${page ?? 1}/words`);
      const { element, words } = textLayer(blocks, image.height / image.width);
      this.#runs = words;
      this.content.append(element);
    } catch (error) {
      if (this.element.isConnected && picture.naturalWidth) toast(`The words of page ${page ?? 1} cannot be selected. ${error.message}`);
    }
  }

  #prose() {
    const { page, html, begins_page } = this.facts;
    const name = begins_page && this.#doc.page_count > 1 && `${capital(pageNoun(this.#doc.format))} ${page}`;
    return h("div.prose", null, name && h("p.page-name", null, name), html ? fromServer(html) : h("p.faint", null, "No text."));
  }
}
