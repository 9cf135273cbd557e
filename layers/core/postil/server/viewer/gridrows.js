// What the viewer knows of one grid. The server sorts and filters, and sends the whole order, but only the rows that
// are asked for. The order stays as it is until the user changes the query, so nothing moves while agents write.

import { findingsPath, request } from "./api.js";
import { released } from "./pressing.js";

const ROWS_AT_ONCE = 100;
// Past this, rows are forgotten, so that scrolling through a long grid does not fill the memory.
const KEPT_ROWS = 2000;
const KEPT_WHOLE_ROWS = 50;

const ask = (route, values) => request("GET", findingsPath(route, values));

function forgetOldest(map, kept) {
  for (const key of map.keys()) if (map.size > kept) map.delete(key);
}

/** Sends `change` whenever it knows more, and `revised` when a row has gone on to another version of its document. */
export class GridRows extends EventTarget {
  /** The server's last word on the whole grid: its fields, counts and order. Null until there is one. */
  view = null;
  error = null;
  /** Documents' ids, as they are shown. */
  order = [];
  #query;
  #loading = null;
  #positions = new Map();
  /** The rows that had a cell to go on to when the server last looked. */
  #due = new Set();
  /** By id: `{row, stamp}`, where the stamp is the grid's when the row was asked for. */
  #known = new Map();
  #asked = new Map();
  #wholes = new Map();
  /** By cell, the write that is under way: `{status, done}`. */
  #saving = new Map();
  #writes = 0;

  get collection() {
    return this.#query.collection;
  }

  /** The columns that are shown. */
  get fields() {
    return this.view.fields.filter(({ name }) => !this.#query.field || name === this.#query.field);
  }

  /** Whether the same query would now give other rows, or another order. */
  get isOutOfOrder() {
    return this.order.length !== this.view.order.length || this.order.some((id, at) => id !== this.view.order[at]);
  }

  positionOf = (id) => this.#positions.get(id) ?? -1;

  row = (id) => this.#known.get(id)?.row;

  /** As much of a cell as the grid shows. A verdict shows while it is still on its way. */
  brief(id, field) {
    const [cell, saving] = [this.row(id)?.cells[field], this.#saving.get(`${id} ${field}`)];
    return cell && saving?.status ? { ...cell, status: saving.status } : cell;
  }

  /** Takes the server's order. Resolves with whether it did: a later call overtakes this one. */
  async load(query = this.#query) {
    const loading = (this.#loading = {});
    const outcome = await ask("grid", query).then((view) => ({ view, error: null }), (error) => ({ view: null, error }));
    if (loading !== this.#loading) return false;
    [this.#loading, this.#query] = [null, query];
    Object.assign(this, outcome);
    if (this.view) this.#take(this.view);
    this.#arrange(this.view?.order ?? []);
    return true;
  }

  /** Fetches what has changed, if anything has. Rows keep their places, and new ones go to the end. */
  async catchUp() {
    if (this.#loading) return;
    if (!this.view) return this.error?.code === "unavailable" && this.load();
    const [shown, writes] = [this.view, this.#writes];
    const { stamp } = await ask("stamp", { collection: this.collection });
    if (stamp === shown.stamp) return;
    const view = await ask("grid", { ...this.#query, limit: 0 });
    const passing = new Set(view.order);
    const left = await this.#fetch(this.#nearestKnown(this.order.filter((id) => !passing.has(id))), view.stamp);
    await released();
    if (this.view !== shown || this.#loading) return;
    // The counts may lack a verdict that was given meanwhile. With a stamp that fits nothing, the next poll fetches them again.
    const isBehind = writes !== this.#writes || this.#saving.size > 0;
    this.view = isBehind ? { ...view, counts: shown.counts, field_counts: { ...view.field_counts, ...shown.field_counts }, stamp: `${view.stamp}?` } : view;
    this.#take(this.view);
    const kept = this.order.map((id) => (passing.has(id) ? id : left[id]?.document_id));
    for (const [id, { document_id }] of Object.entries(left)) {
      if (id !== document_id) this.dispatchEvent(new CustomEvent("revised", { detail: { from: id, to: document_id } }));
    }
    this.#arrange([...new Set([...kept.filter(Boolean), ...view.order])]);
  }

  /** A row that no longer passes the filters stays only if it was lately on the screen. */
  #nearestKnown(ids) {
    const wanted = new Set(ids);
    return [...this.#known.keys()].filter((id) => wanted.has(id)).slice(-2 * ROWS_AT_ONCE);
  }

  /** Fetches those of these rows that are unknown or may have changed, with the rows that follow them. */
  async need(ids) {
    const { stamp } = this.view;
    for (const id of ids) this.#touch(id);
    const isWanted = (id) => this.#known.get(id)?.stamp !== stamp && this.#asked.get(id)?.stamp !== stamp;
    const lacking = ids.filter(isWanted);
    if (lacking.length) {
      const unseen = lacking.find((id) => !this.#known.has(id));
      const from = Math.max(this.positionOf(unseen) - ROWS_AT_ONCE / 4, 0);
      const around = unseen ? this.order.slice(from, from + ROWS_AT_ONCE).filter(isWanted) : [];
      const wanted = [...new Set([...lacking, ...around])].slice(0, 2 * ROWS_AT_ONCE);
      const done = this.#fetch(wanted, stamp).then(released).then(() => this.#changed());
      for (const id of wanted) this.#asked.set(id, { stamp, done });
      done.catch(() => wanted.forEach((id) => this.#asked.delete(id)));
    }
    await Promise.all(ids.map((id) => this.#known.get(id)?.stamp !== stamp && this.#asked.get(id)?.done));
  }

  /** Resolves with `{doc, cell}`, where the cell has its evidence and is at least as new as the grid's. */
  async whole(id, field) {
    await this.#saving.get(`${id} ${field}`)?.done.catch(() => {});
    let whole = await this.#wholes.get(id)?.catch(() => null);
    if (!whole || this.isBehind({ doc: whole.document, cell: whole.cells[field] }, field)) {
      this.#wholes.delete(id);
      this.#wholes.set(id, ask("row", { document_id: id }));
      forgetOldest(this.#wholes, KEPT_WHOLE_ROWS);
      whole = await this.#wholes.get(id);
      Object.setPrototypeOf(whole.cells, null);
      const row = this.row(id);
      if (row) this.#remember({ ...row, reading: whole.document.reading, cells: { ...row.cells, ...whole.cells } }, this.#known.get(id).stamp);
      this.#changed();
    }
    return { doc: whole.document, cell: whole.cells[field] };
  }

  /** Whether the grid has a later state of this cell. A new reading can make one stale under the same version. */
  isBehind({ doc, cell }, field) {
    const row = this.row(doc.document_id);
    const brief = row?.cells[field];
    if (!brief || !cell) return Boolean(brief);
    return brief.version > cell.version || row.reading > doc.reading || (brief.version === cell.version && brief.status !== cell.status);
  }

  /** Resolves with the `{id, field}` that is to be reviewed after this one, from the top again if need be, or null. */
  async nextDue(from) {
    const statuses = this.#query.status ? [this.#query.status] : ["recorded", "stale"];
    const [order, names] = [this.order, this.fields.map(({ name }) => name)];
    const [first, column] = [Math.max(this.positionOf(from.id), 0), from.id ? names.indexOf(from.field) : -1];
    for (let step = 0; order.length && step <= order.length; step++) {
      const id = order[(first + step) % order.length];
      if (step > 0 && !this.#due.has(id)) continue;
      if (!this.#known.has(id)) await this.need([id]);
      const candidates = step === 0 ? names.slice(column + 1) : names;
      const field = candidates.find((name) => statuses.includes(this.brief(id, name)?.status) && (id !== from.id || name !== from.field));
      if (field) return { id, field };
    }
    return null;
  }

  /** Sends a reviewer's word on the version of a cell that they saw, or a promise of it. Resolves with the cell as it is afterwards. */
  review({ id, field, version }, action, more = {}) {
    const send = async () => {
      try {
        const cell = await request("POST", "findings/review", { document_id: id, field, action, if_version: await version, ...more });
        const whole = await this.#wholes.get(id)?.catch(() => null);
        if (whole) whole.cells[field] = cell;
        this.#count(id, field, cell);
        return cell;
      } catch (error) {
        this.#wholes.delete(id);
        throw error;
      } finally {
        this.#writes++;
        // An undo may be waiting behind this write.
        if (this.#saving.get(`${id} ${field}`)?.done === done) this.#saving.delete(`${id} ${field}`);
        this.#changed();
      }
    };
    const done = send();
    this.#saving.set(`${id} ${field}`, { status: action === "approve" && "approved", done });
    this.#changed();
    return done;
  }

  get isSaving() {
    return this.#saving.size > 0;
  }

  #count(id, field, cell) {
    const row = this.row(id);
    const old = row?.cells[field];
    if (!old || !this.view) return;
    for (const counts of [this.view.counts, this.view.field_counts[field] ?? {}]) {
      counts[old.status]--;
      counts[cell.status]++;
    }
    row.cells[field] = cell;
    this.#due.add(id);
  }

  /** Resolves with the rows by the id that was asked for. A removed document has none. */
  async #fetch(ids, stamp) {
    const { rows } = ids.length ? await ask("rows", { collection: this.collection, id: ids }) : { rows: {} };
    for (const row of Object.values(rows)) this.#remember(row, stamp);
    return rows;
  }

  #take({ rows, order, due, stamp }) {
    this.#due = new Set(due.map((position) => order[position]));
    this.#asked.clear();
    for (const row of rows) this.#remember(row, stamp);
  }

  /** A reply may be older than a verdict that was saved meanwhile. */
  #remember(row, stamp) {
    // A field may be called `constructor`.
    Object.setPrototypeOf(row.cells, null);
    for (const [name, cell] of Object.entries(this.row(row.document_id)?.cells ?? {})) {
      if (cell.version > row.cells[name]?.version) row.cells[name] = cell;
    }
    this.#known.set(row.document_id, { row, stamp });
    for (const id of this.#known.keys()) {
      if (this.#known.size <= KEPT_ROWS) break;
      this.#known.delete(id);
      this.#asked.delete(id);
    }
  }

  #touch(id) {
    const known = this.#known.get(id);
    if (this.#known.delete(id)) this.#known.set(id, known);
  }

  #arrange(order) {
    this.order = order;
    this.#positions = new Map(order.map((id, at) => [id, at]));
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
