// Finding words in the open document. The server counts, so matches in parts that are not loaded are found too.

import { tool } from "./api.js";
import { h, iconButton } from "./dom.js";

const TYPING_MS = 200;

export class Find {
  #doc;
  #folios;
  #search = null;
  #match = null;
  #input = h("input", { type: "search", placeholder: "Find in the document", "aria-label": "Find in the document", autocomplete: "off" });
  #count = h("span.find-count", { role: "status" });

  constructor(doc, folios) {
    this.#doc = doc;
    this.#folios = folios;
    let pause;
    this.#input.oninput = () => {
      clearTimeout(pause);
      pause = setTimeout(() => this.#step(0), TYPING_MS);
    };
    const onkeydown = (event) => {
      if (event.key === "Escape") this.close();
      else if (event.key === "Enter" && event.target === this.#input) this.#step(event.shiftKey ? -1 : 1);
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.element = h(
      "div.find.row",
      { role: "search", "aria-label": "In the document", hidden: true, onkeydown },
      this.#input,
      this.#count,
      iconButton("up", "Previous match", () => this.#step(-1)),
      iconButton("down", "Next match", () => this.#step(1)),
      iconButton("close", "Close the find bar", () => this.close()),
    );
    folios.addEventListener("text", () => this.#run((search) => this.#paint(search)));
  }

  open() {
    this.element.hidden = false;
    this.#input.focus();
    this.#input.select();
    this.#step(0);
  }

  close() {
    this.element.hidden = true;
    this.#forget();
    this.#folios.element.focus({ preventScroll: true });
  }

  /** The match that was shown last, even if the bar has closed since. It is given only once. */
  takeMatch() {
    const match = this.#match;
    this.#match = null;
    return match;
  }

  #forget() {
    this.#search = null;
    this.#count.textContent = "";
    for (const name of ["match", "current-match"]) CSS.highlights.delete(name);
  }

  /** New words go to their first match from the top of the view. */
  #step(by) {
    const text = this.#input.value.trim();
    const isNew = text !== this.#search?.text;
    if (this.element.hidden || !(isNew || by)) return;
    if (isNew) this.#forget();
    if (!text) return;
    this.#search ??= { text, matches: [], total: 0, current: 0, queue: Promise.resolve() };
    this.#run(async (search) => {
      if (isNew) await this.#startAt(search, this.#folios.placeAtTop()?.at ?? 0);
      else await this.#move(search, by);
      if (search !== this.#search) return;
      const { matches, current, total, isComplete } = search;
      const all = `${total.toLocaleString("en")}${isComplete ? "" : " or more"}`;
      this.#count.textContent = total ? `${(current + 1).toLocaleString("en")} of ${all}` : "No matches";
      this.#match = matches[current] ?? null;
      if (total) await this.#folios.reveal(matches[current]);
      await this.#paint(search);
    });
  }

  /** One thing at a time, since each takes up the server's list where the last left off. */
  #run(job) {
    const search = this.#search;
    if (!search) return;
    search.queue = search.queue
      .then(() => search === this.#search && job(search))
      .catch((error) => {
        if (search !== this.#search) return;
        this.#forget();
        this.#count.textContent = error.message;
      });
  }

  async #startAt(search, offset) {
    await this.#fetchUntil(search, () => search.matches.at(-1)?.start >= offset);
    search.current = Math.max(search.matches.findIndex(({ start }) => start >= offset), 0);
  }

  async #move(search, by) {
    const wanted = search.current + by;
    await this.#fetchUntil(search, () => wanted >= 0 && wanted < search.matches.length);
    search.current = (wanted + search.matches.length) % search.matches.length || 0;
  }

  async #fetchUntil(search, isEnough) {
    while (search === this.#search && !search.isListed && !isEnough()) {
      const values = { text: search.text, document_ids: [this.#doc.document_id], context: 0, cursor: search.cursor };
      const found = await tool("knowledge-find", values);
      search.matches.push(...found.matches.map(({ page, start, end }) => ({ page, start, end })));
      Object.assign(search, { total: found.total, isComplete: found.complete, cursor: found.next_cursor, isListed: !found.next_cursor });
      if (search === this.#search && !this.#count.textContent) this.#count.textContent = `… of ${found.total.toLocaleString("en")}`;
    }
  }

  async #paint(search) {
    await this.#fetchUntil(search, () => search.matches.at(-1)?.start >= (this.#folios.shown.at(-1)?.facts.end ?? 0));
    if (search !== this.#search) return;
    const [others, current] = [new Highlight(), new Highlight()];
    for (const folio of this.#folios.shown) {
      search.matches.forEach((match, at) => {
        if (match.start >= folio.facts.end || match.end <= folio.facts.start) return;
        for (const range of folio.rangesOf(match)) (at === search.current ? current : others).add(range);
      });
    }
    CSS.highlights.set("match", others).set("current-match", current);
  }
}
