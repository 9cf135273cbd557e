// A document's folios in one scroller. It starts at a place, and grows as either end comes near.

import { about, documentPath } from "./api.js";
import { failure, fill, fromServer, h, loading } from "./dom.js";
import { annotate } from "./notes.js";
import { capital, pageNoun } from "./words.js";

// Past this, folios at the far end are dropped, so that a long read does not fill the memory.
const KEPT = 30;

export class Folios {
  element = h("div.scroller", { tabindex: 0, role: "region", "aria-label": "The document" });
  #doc;
  #values;
  #shown = [];
  #edges = { previous: h("div.edge"), next: h("div.edge") };
  #busy = new Set();
  #nearing = new IntersectionObserver((seen) => seen.forEach((each) => each.isIntersecting && this.#grow(each.target)), {
    root: this.element,
    rootMargin: "600px",
  });

  /** `onPage` is told which page is in view. */
  constructor(doc, onPage) {
    this.#doc = doc;
    this.element.onscroll = () => {
      const line = this.element.getBoundingClientRect().top + this.element.clientHeight / 3;
      const current = this.#shown.find(({ element }) => element.getBoundingClientRect().bottom > line);
      if (current) onPage(current.folio.page);
    };
  }

  /** Resolves with the page that it opened at. */
  async open({ page, start, end, asText }) {
    const values = (this.#values = { start, end, as_text: asText });
    this.#nearing.disconnect();
    this.#busy = new Set();
    if (!this.#shown.length) fill(this.element, loading("Opening the document…"));
    try {
      const first = await this.#fetch({ page: this.#doc.page_count && page, at: start });
      if (values !== this.#values) return null;
      this.#shown = [first];
      for (const edge of Object.values(this.#edges)) fill(edge);
      fill(this.element, this.#edges.previous, first.element, this.#edges.next);
      // Room below, so that a place near a page's end can come to the top.
      await this.#grow(this.#edges.next);
      if (values !== this.#values) return null;
      const mark = first.element.querySelector(".highlight, mark");
      const top = (mark ?? first.element).getBoundingClientRect().top - this.element.getBoundingClientRect().top;
      this.element.scrollTop += top - (mark ? this.element.clientHeight / 4 : 24);
      for (const edge of Object.values(this.#edges)) this.#nearing.observe(edge);
      return first.folio.page;
    } catch (error) {
      if (values !== this.#values) return null;
      this.#shown = [];
      fill(this.element, failure("This place did not open", error, () => this.open({ page, start, end, asText })));
      return null;
    }
  }

  async #fetch(turn) {
    const folio = await about(this.#doc.document_id, "sheet", { ...turn, ...this.#values });
    const classes = [folio.image && "picture", folio.begins_page && "begins-page", folio.ends_page && "ends-page"];
    const content = folio.image ? this.#leaf(folio) : this.#prose(folio);
    const element = h(["div.folio", ...classes.filter(Boolean)].join("."), { "data-page": folio.page }, content, h("div.margin"));
    if (folio.is_annotated && (await annotate(element, this.#doc, folio))) this.element.classList.add("annotated");
    return { folio, element };
  }

  async #grow(edge) {
    const side = edge === this.#edges.next ? "next" : "previous";
    const [busy, turn] = [this.#busy, this.#shown.at(side === "next" ? -1 : 0).folio[side]];
    if (!turn || busy.has(side)) return;
    busy.add(side);
    try {
      const added = await this.#fetch(turn);
      if (busy !== this.#busy) return;
      this.#keepingPlace(() => {
        fill(edge);
        edge[side === "next" ? "before" : "after"](added.element);
        this.#shown[side === "next" ? "push" : "unshift"](added);
        if (this.#shown.length > KEPT) this.#shown[side === "next" ? "shift" : "pop"]().element.remove();
      });
      // Observed anew, since the edge may still be near.
      this.#nearing.unobserve(edge);
      this.#nearing.observe(edge);
    } catch (error) {
      if (busy === this.#busy) fill(edge, failure("The rest did not load", error, () => this.#grow(edge)));
    } finally {
      busy.delete(side);
    }
  }

  #keepingPlace(change) {
    const { element } = this.#shown[this.#shown.length >> 1];
    const before = element.getBoundingClientRect().top;
    change();
    this.element.scrollTop += element.getBoundingClientRect().top - before;
  }

  #leaf({ page, image }) {
    const over = (name, [left, top, right, bottom], attributes) => {
      const span = h(name, attributes);
      const shares = Object.entries({ left, top, width: right - left, height: bottom - top });
      for (const [side, share] of shares) span.style[side] = `${share * 100}%`;
      return span;
    };
    const source = `api/${documentPath(this.#doc.document_id, `pages/${page ?? 1}/image`)}`;
    const picture = h("img", { src: source, alt: `Page ${page ?? 1}. The Text button shows its words.` });
    const leaf = h(
      "div.leaf",
      null,
      picture,
      image.highlights.map((box) => over("span.highlight", box)),
      image.blocks.map(({ box, start, end }) => over("span.block", box, { "data-start": start, "data-end": end })),
    );
    leaf.style.aspectRatio = picture.style.aspectRatio = `${image.width} / ${image.height}`;
    picture.onerror = () => {
      const retry = () => leaf.replaceWith(this.#leaf({ page, image }));
      fill(leaf, failure("The page could not be shown", { message: "Its words are under the Text button." }, retry));
    };
    return leaf;
  }

  #prose({ page, html, begins_page }) {
    const name = begins_page && this.#doc.page_count > 1 && `${capital(pageNoun(this.#doc.format))} ${page}`;
    return h("div.prose", null, name && h("p.page-name", null, name), html ? fromServer(html) : h("p.faint", null, "No text."));
  }
}
