// The ARIA grid. Only the rows near the view are drawn. The focus stays on the grid itself, which names the cell under
// its cursor, so that neither scrolling nor an agent's write can take the focus away.

import { fill, h, icon } from "./dom.js";
import { derivedMark, fieldLabel, isNoneFound, stateIcon, stateText, valueText } from "./gridcells.js";

const SPARE_ROWS = 6;
// While the scroll bar is dragged, the rows that fly past are not fetched.
const SETTLE_MS = 60;

const cellId = ({ id, field }) => `cell-${id ?? "head"}-${field ?? ""}`;

export class GridTable {
  /** Without an `id` it is in the header, and without a `field` among the documents' names. */
  cursor = { id: null, field: null };
  #rows;
  #on;
  #head = h("div.grid-row", { role: "row", "aria-rowindex": 1 });
  #body = h("div.grid-body", { role: "rowgroup" });
  /** By id: `{element, state, position}`. */
  #drawn = new Map();
  #headState;
  #sort;
  #settling;
  #position = -1;

  /** `on` has `move(cursor)`, `open(cursor)` for a click or Enter, and `fail(error)`. */
  constructor(rows, on) {
    this.#rows = rows;
    this.#on = on;
    const attributes = {
      role: "grid",
      tabindex: 0,
      "aria-label": "Findings",
      "aria-readonly": true,
      onscroll: () => this.#drawRows(),
      onkeydown: (event) => this.#onKey(event),
      onclick: (event) => this.#onClick(event),
    };
    this.element = h("div.grid", attributes, h("div.grid-head", { role: "rowgroup" }, this.#head), this.#body);
    new ResizeObserver(() => this.#drawRows()).observe(this.element);
  }

  /** `sort` is `{field, isDescending}`. */
  draw(sort) {
    const { order, fields } = this.#rows;
    this.#sort = sort;
    this.element.ariaRowCount = order.length + 1;
    this.element.ariaColCount = fields.length + 1;
    this.element.style.setProperty("--columns", fields.length);
    this.#body.style.setProperty("--rows", order.length);
    this.#drawHead();
    // If rows above the cursor have gone, the cursor stays where it is on the screen.
    const position = this.#rows.positionOf(this.cursor.id);
    if (position >= 0 && this.#position >= 0 && position !== this.#position) this.element.scrollTop += (position - this.#position) * this.#head.offsetHeight;
    this.#position = position;
    this.#drawRows();
  }

  moveTo(cursor) {
    this.cursor = cursor;
    this.#position = this.#rows.positionOf(cursor.id);
    this.#drawRows();
    document.getElementById(cellId(cursor))?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #drawHead() {
    const state = JSON.stringify([this.#rows.fields, this.#sort]);
    if (state === this.#headState) return;
    this.#headState = state;
    const header = (field, label, unit, title) => {
      const direction = this.#sort.field === field ? (this.#sort.isDescending ? "descending" : "ascending") : null;
      const attributes = { role: "columnheader", id: cellId({ field }), "data-field": field, "aria-sort": direction, title };
      return h("div", attributes, h("span.column-name", null, label), unit && h("small.clip", null, unit), direction && icon(this.#sort.isDescending ? "down" : "up"));
    };
    const columns = this.#rows.fields.map(({ name, unit, description }) => header(name, fieldLabel(name), unit, description ?? fieldLabel(name)));
    fill(this.#head, header(null, "Document"), columns);
  }

  #drawRows() {
    const height = this.#head.offsetHeight;
    if (!this.#rows.view || !height) return;
    const first = Math.max(Math.floor(this.element.scrollTop / height) - SPARE_ROWS, 0);
    const ids = this.#rows.order.slice(first, first + Math.ceil(this.element.clientHeight / height) + 2 * SPARE_ROWS);
    const position = this.#rows.positionOf(this.cursor.id);
    if (position >= 0 && !ids.includes(this.cursor.id)) ids[position < first ? "unshift" : "push"](this.cursor.id);
    for (const [id, { element }] of this.#drawn) {
      if (!ids.includes(id) && this.#drawn.delete(id)) element.remove();
    }
    let following = this.#body.firstChild;
    for (const id of ids) {
      const element = this.#rowElement(id);
      if (element === following) following = following.nextSibling;
      else this.#body.insertBefore(element, following);
    }
    this.#markCursor();
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#rows.view && this.#rows.need(ids).catch(this.#on.fail), SETTLE_MS);
  }

  #rowElement(id) {
    if (!this.#drawn.has(id)) this.#drawn.set(id, { element: h("div.grid-row", { role: "row", "data-id": id }) });
    const drawn = this.#drawn.get(id);
    const [row, position, fields] = [this.#rows.row(id), this.#rows.positionOf(id), this.#rows.fields];
    if (position !== drawn.position) {
      drawn.position = position;
      drawn.element.ariaRowIndex = position + 2;
      drawn.element.style.setProperty("--at", position);
    }
    const cells = fields.map(({ name }) => this.#rows.brief(id, name));
    const state = [row?.filename, ...fields.map(({ name, type }, at) => `${name} ${type} ${cells[at]?.version} ${cells[at]?.status}`)].join();
    if (state !== drawn.state) {
      drawn.state = state;
      drawn.element.ariaBusy = !row;
      const name = h("div", { role: "rowheader", id: cellId({ id }), title: row?.filename }, h("span.clip", { dir: "auto" }, row?.filename ?? "Loading…"));
      fill(drawn.element, name, fields.map((field, at) => cellElement(id, field, cells[at])));
    }
    return drawn.element;
  }

  #markCursor() {
    const cell = document.getElementById(cellId(this.cursor));
    const old = this.element.querySelector(".cursor");
    if (cell === old) return;
    old?.classList.remove("cursor");
    old?.removeAttribute("aria-selected");
    if (!cell) return this.element.removeAttribute("aria-activedescendant");
    cell.classList.add("cursor");
    cell.ariaSelected = true;
    this.element.setAttribute("aria-activedescendant", cell.id);
  }

  #onClick({ target }) {
    const cell = target.closest(".grid-row > *");
    if (!cell) return;
    const cursor = { id: cell.parentElement.dataset.id ?? null, field: cell.dataset.field ?? null };
    this.#on.move(cursor);
    if (!cursor.id || cursor.field) this.#on.open(cursor);
  }

  #onKey(event) {
    if (event.altKey || event.shiftKey) return;
    const { order, fields } = this.#rows;
    const names = [null, ...fields.map(({ name }) => name)];
    const [row, column] = [this.#rows.positionOf(this.cursor.id), names.indexOf(this.cursor.field)];
    const page = Math.max(Math.floor(this.element.clientHeight / this.#head.offsetHeight) - 2, 1);
    const isCommand = event.ctrlKey || event.metaKey;
    const target = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [Math.max(row - page, 0), column],
      PageDown: [row + page, column],
      Home: [isCommand ? 0 : row, 0],
      End: [isCommand ? order.length : row, names.length],
    }[event.key];
    if (target) this.#on.move({ id: order[Math.min(target[0], order.length - 1)] ?? null, field: names[Math.min(target[1], names.length - 1)] ?? null });
    else if (event.key === "Enter" || event.key === " ") this.#on.open(this.cursor);
    else return;
    event.preventDefault();
  }
}

/** There is no cell while its row loads, or if the document's collection lacks the field. */
function cellElement(id, field, cell) {
  const attributes = { role: "gridcell", id: cellId({ id, field: field.name }), "data-field": field.name, "data-status": cell?.status };
  if (!cell) return h("div", attributes);
  const kind = isNoneFound(cell) ? "none-found" : field.type === "number" ? "figure" : "";
  const value = h(`span.clip.value.${kind}`, { dir: "auto", title: valueText(cell) }, valueText(cell));
  return h("div", attributes, stateIcon(cell.status), value, cell.stated === false && derivedMark(), h("span.unseen", null, ` (${stateText(cell)})`));
}
