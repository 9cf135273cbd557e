// The page on which findings are reviewed: a collection's grid, and beside it the cell under the cursor.

import { go, param, place } from "./address.js";
import { empty, failure, h, isTyping, loading, onChange, refill } from "./dom.js";
import { EVERY_COLLECTION, GridBar, canDefineFields, showKeys } from "./gridbar.js";
import { editField, showFields } from "./gridfields.js";
import { Filters } from "./gridfilters.js";
import { CellPane } from "./gridpane.js";
import { NO_FILTERS, queryInUrl, sortBy, sortInUrl, withoutField } from "./gridquery.js";
import { GridRows } from "./gridrows.js";
import { GridTable } from "./gridtable.js";
import { Verdicts } from "./gridverdicts.js";
import { onCatchUp, onPoll, user } from "./library.js";
import { count, dotted } from "./words.js";

// Browsers limit how often a page may rewrite its URL.
const SETTLE_MS = 300;

let open = null;
onPoll(() => open?.catchUp());
onCatchUp(() => open?.catchUp());

export class GridPage {
  #life = new AbortController();
  #rows = new GridRows();
  #filters = new Filters(this.#rows);
  #bar = new GridBar(() => showFields(this.#rows, (removed) => this.#afterDefining(removed)));
  #table;
  #pane;
  #verdicts;
  #instead = h("div.grid-instead");
  #size = h("span.grid-size");
  #refresh = h("button.quiet", { onclick: () => this.#load(), hidden: true }, "Sort and filter again");
  #said = h("span.clip.grid-said", { role: "status" });
  #query;
  #loaded;
  #settling;
  #moves = 0;
  #position = 0;
  #catchingUp = null;

  constructor() {
    const { signal } = this.#life;
    const say = (text) => (this.#said.textContent = text);
    const move = (cursor) => this.#move(cursor);
    this.#table = new GridTable(this.#rows, { move, open: (cursor) => this.#activate(cursor), fail: (error) => say(`Some rows did not load. ${error.message}`) });
    this.#verdicts = new Verdicts(this.#rows, { say, move: (cursor) => this.#returnTo(cursor) }, signal);
    const actions = {
      review: (shown, action, more) => this.#verdicts.give(shown, action, more),
      fail: (shown, action, error) => this.#verdicts.fail(shown, action, error),
      undo: () => this.#verdicts.undo(),
      next: () => this.#next(),
      back: () => this.#backToGrid(),
      catchUp: () => this.catchUp(),
      say,
      focusGrid: () => this.#focus(),
    };
    this.#pane = new CellPane(this.#rows, actions, signal);
    const side = h("div.grid-side", null, this.#filters.element, this.#table.element, this.#instead);
    const foot = h("div.row.grid-foot", null, this.#size, this.#refresh, this.#said);
    this.element = h("div.grid-page", null, this.#bar.element, this.#verdicts.failures, h("div.grid-split", null, side, this.#pane.element), foot);
    this.#rows.addEventListener("change", () => this.#draw(), { signal });
    this.#rows.addEventListener("revised", ({ detail }) => this.#onRevised(detail), { signal });
    addEventListener("keydown", (event) => this.#onTypingAhead(event), { capture: true, signal });
    addEventListener("keydown", (event) => this.#onKey(event) && event.preventDefault(), { signal });
    open = this;
  }

  close() {
    this.#life.abort();
    clearTimeout(this.#settling);
    CSS.highlights.clear();
    open = null;
  }

  /** What is shown stays through an outage, of which the page tells. */
  catchUp() {
    const failed = (error) => error.code === "invalid_argument" && this.#load();
    return (this.#catchingUp ??= this.#rows.catchUp().catch(failed).finally(() => (this.#catchingUp = null)));
  }

  /** Takes the order and the filters from the URL. */
  follow() {
    const query = JSON.stringify(queryInUrl());
    if (query === this.#query) return this.#bar.draw(this.#rows.view);
    this.#query = query;
    this.#draw();
    this.#loaded = this.#load();
    // Files that are dropped here, and searches, are for the grid's collection.
    if (param("grid") !== EVERY_COLLECTION) queueMicrotask(() => go({ collection: param("grid") }, { replace: true }));
  }

  async #load() {
    const isFirst = !this.#rows.view;
    const hadFocus = document.activeElement === this.#refresh;
    this.#table.element.ariaBusy = true;
    if (!(await this.#rows.load(queryInUrl())) || this.#life.signal.aborted) return;
    this.#table.element.ariaBusy = false;
    if (!this.#rows.view) return;
    const cursor = isFirst ? { id: param("row"), field: param("field") } : this.#table.cursor;
    const isInHeader = !isFirst && !cursor.id && this.#hasColumn(cursor) && document.activeElement === this.#table.element;
    if (!isFirst) this.#table.element.scrollTop = 0;
    if (isInHeader || (isFirst && this.#has(cursor))) this.#move(cursor);
    else await this.#start();
    if (hadFocus || document.activeElement === document.body || document.activeElement.id === "main") this.#focus();
  }

  async #start() {
    const moves = this.#moves;
    const due = await this.#rows.nextDue({}).catch(() => null);
    if (moves === this.#moves && this.#rows.view) this.#move(due ?? { id: this.#rows.order[0] ?? null, field: this.#rows.fields[0]?.name ?? null });
  }

  #hasColumn({ field }) {
    return !field || this.#rows.fields.some(({ name }) => name === field);
  }

  #has(cursor) {
    return this.#rows.positionOf(cursor.id) >= 0 && this.#hasColumn(cursor);
  }

  #draw() {
    const { view, error, order } = this.#rows;
    const isShown = Boolean(view?.fields.length && order.length);
    const wasShown = !this.#table.element.hidden;
    this.#bar.draw(view);
    this.#filters.draw();
    this.#table.element.hidden = this.#pane.element.hidden = !isShown;
    this.#drawInstead([isShown, error?.message, view && [view.fields.length > 0, view.row_count > 0, view.unread > 0]]);
    this.#refresh.hidden = !(isShown && this.#rows.isOutOfOrder);
    this.#size.textContent = view ? sizeText(view) : "";
    if (!isShown) return;
    this.#table.draw(sortInUrl());
    const { cursor } = this.#table;
    if (!wasShown && this.#catchingUp) this.#start();
    else if (this.#catchingUp && ((cursor.id && !this.#has(cursor)) || !this.#hasColumn(cursor))) this.#afterLoss(cursor);
    else this.#pane.follow();
  }

  /** The cell under the cursor is gone. The cursor goes to a document's name, where a key approves nothing. */
  #afterLoss({ id }) {
    const { order } = this.#rows;
    this.#said.textContent = "The cell that you were on has been removed.";
    this.#move({ id: this.#rows.positionOf(id) >= 0 ? id : order[Math.min(this.#position, order.length - 1)], field: null });
  }

  #onRevised({ from, to }) {
    if (this.#table.cursor.id !== from) return;
    this.#table.cursor = { ...this.#table.cursor, id: to };
    this.#pane.follow(to);
  }

  #drawInstead = onChange(([isShown]) => {
    const hadFocus = this.#instead.contains(document.activeElement);
    refill(this.#instead, !isShown && this.#whyNoGrid());
    if (hadFocus) this.#focus();
  });

  #whyNoGrid() {
    const { view, error } = this.#rows;
    const clear = h("button", { onclick: () => go({ ...NO_FILTERS, sort: null }) }, "Clear the filters");
    if (error) return failure("The findings did not load", error, () => this.#load(), Object.keys({ ...NO_FILTERS, sort: null }).some(param) && clear);
    if (!view) return loading("Loading the findings…");
    if (!view.fields.length) {
      const add = canDefineFields() && h("button.primary", { onclick: () => editField(this.#rows, null, () => this.#afterDefining()) }, "Add a field");
      const how = user.canWrite && !add ? "Choose a collection to add one." : "An agent then records its value for each document, with the words that prove it.";
      return empty("grid", "No fields yet", h("p", null, `A field is one thing to find in every document, such as its governing law. ${how}`), add);
    }
    if (view.row_count) return empty("search", "No document matches", clear);
    return empty("file", "No documents yet", h("p", null, view.unread ? "Each becomes a row once it has been read." : "Each document of the collection becomes a row."));
  }

  async #afterDefining(removed) {
    if (removed) go(withoutField(removed), { replace: true });
    await Promise.all([this.#loaded, this.#catchingUp]);
    await this.catchUp();
  }

  async #move(cursor) {
    const moves = ++this.#moves;
    this.#position = Math.max(this.#rows.positionOf(cursor.id), 0);
    this.#table.moveTo(cursor);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#writeCursor(), SETTLE_MS);
    const hadFocus = this.#pane.element.contains(document.activeElement);
    await this.#pane.show(cursor);
    if (hadFocus && document.activeElement === document.body) this.#focus();
    try {
      const next = moves === this.#moves && cursor.id && (await this.#rows.nextDue(cursor));
      if (next) await this.#pane.fetchAhead(next);
    } catch {
      // It is asked for again when its turn comes, and a failure shows then.
    }
  }

  #writeCursor() {
    go({ row: this.#table.cursor.id, field: this.#table.cursor.field }, { replace: true });
  }

  #returnTo(cursor) {
    if (this.#has(cursor)) this.#move(cursor);
    this.#focus();
  }

  async #next() {
    const moves = this.#moves;
    try {
      const next = await this.#rows.nextDue(this.#table.cursor);
      if (moves !== this.#moves) return;
      if (next) this.#move(next);
      else this.#pane.tell("Nothing else here awaits review.");
    } catch (error) {
      this.#pane.tell(error.message);
    }
  }

  #activate({ id, field }) {
    if (!id) return sortBy(field);
    if (!field) return this.#leave(() => go(place(id), { jump: true }));
    this.element.classList.add("is-checking");
    this.#focus();
  }

  /** Back then returns to the same cell. */
  #leave(how) {
    this.#writeCursor();
    how();
  }

  #backToGrid() {
    this.element.classList.remove("is-checking");
    this.#focus();
  }

  /** In a narrow window, only one of the two sides shows. */
  #focus() {
    const wanted = [this.#table.element, this.#pane.element.querySelector(".finding"), this.element.closest("main")];
    wanted.find((element) => element?.checkVisibility({ visibilityProperty: true }))?.focus({ preventScroll: true });
  }

  /** It comes before the grid and the search field, to which a space and a slash mean something. */
  #onTypingAhead(event) {
    if (isTyping(event) || !this.#pane.typeAhead.takes(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** Tells whether the key meant something. */
  #onKey(event) {
    const pane = this.#pane;
    if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]") || pane.element.hidden) return false;
    if (isTyping(event)) {
      // In the filter's text, Escape belongs to the browser, which clears it.
      const isDone = this.element.contains(event.target) && event.key === (event.target.matches("input") ? "Enter" : "Escape") && !event.isComposing;
      if (isDone) this.#focus();
      return isDone;
    }
    const key = (event.ctrlKey || event.metaKey ? "+" : "") + event.key.toLowerCase();
    const undo = () => this.#verdicts.undo();
    const writing = { a: () => pane.approve(), r: () => pane.reject(), c: () => pane.correct(), u: undo, "+z": undo };
    const reading = {
      n: () => this.#next(),
      e: () => pane.showQuotation(),
      j: () => pane.scroll(1),
      k: () => pane.scroll(-1),
      f: () => pane.find(),
      "+f": () => pane.find(),
      w: () => pane.pickWords(),
      t: () => pane.switchView(),
      o: () => this.#leave(() => pane.openInReader()),
      "?": showKeys,
      escape: () => pane.cancel() || this.#backToGrid(),
    };
    const action = reading[key] ?? (user.canWrite && writing[key]);
    // A key that is held down would approve one cell after another.
    if (action && !(event.repeat && key in writing)) action();
    return Boolean(action);
  }
}

function sizeText({ order, row_count, unread }) {
  const rows = order.length === row_count ? count(row_count, "document") : `${order.length.toLocaleString("en")} of ${count(row_count, "document")}`;
  return dotted(rows, unread > 0 && `${unread.toLocaleString("en")} more being read or failed`);
}
