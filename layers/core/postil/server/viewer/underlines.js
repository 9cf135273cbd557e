// Marks ranges of a folio's text without touching its elements, so selecting and finding work as before.

export class Underlines {
  #name;
  #ranges = [];

  /** `name` is that of a `::highlight`, which several of these may share. */
  constructor(name) {
    this.#name = name;
  }

  /** In place of the DOM ranges that it showed before. */
  show(ranges) {
    if (!CSS.highlights.has(this.#name)) CSS.highlights.set(this.#name, new Highlight());
    const highlight = CSS.highlights.get(this.#name);
    for (const range of this.#ranges) highlight.delete(range);
    for (const range of ranges) highlight.add(range);
    this.#ranges = ranges;
  }
}
