// A tree widget after the WAI-ARIA pattern. It shows a flat list of rows, and keeps only the focus as its own state.

import { h, icon } from "./dom.js";

/**
 * A row has `key`, `level`, `label`, and where they apply `description`, `expanded`, `selected`, `kind`, `toggle(open)`,
 * `activate()` and `keys` (more shortcuts). `draw()` gives `{end, below}`, and is called again only when `look` changes.
 */
export class Tree {
  #element;
  #rows = [];
  #drawn = new Map();
  #current = null;
  #typed = { text: "", at: 0 };

  constructor(element) {
    this.#element = element;
    element.addEventListener("keydown", (event) => this.#onKey(event));
    element.addEventListener("click", (event) => this.#onClick(event));
    element.addEventListener("focusin", (event) => this.#makeCurrent(this.#rowOf(event.target)));
  }

  show(rows) {
    const focused = this.#element.contains(document.activeElement) ? document.activeElement : null;
    const formerPlace = this.#rows.findIndex((row) => row.key === this.#current);
    const formerChoice = this.#rows.find((row) => row.selected)?.key;
    this.#rows = rows;
    countSiblings(rows);
    const drawn = new Map(rows.map((row) => [row.key, this.#draw(row)]));
    for (const [key, { node }] of this.#drawn) if (!drawn.has(key)) node.remove();
    this.#drawn = drawn;
    let next = this.#element.firstChild;
    for (const { node } of drawn.values()) {
      if (node === next) next = next.nextSibling;
      else this.#element.insertBefore(node, next);
    }
    this.#element.hidden = !rows.length;

    const chosen = rows.find((row) => row.selected);
    const kept = rows.find((row) => row.key === this.#current) ?? rows[Math.min(formerPlace, rows.length - 1)];
    const current = (focused ? kept : (chosen ?? kept)) ?? rows[0];
    this.#makeCurrent(current);
    if (current && focused && !this.#element.contains(document.activeElement)) {
      const node = this.#node(current);
      (node.querySelector(`[name="${focused.name}"]`) ?? node).focus();
    }
    if (chosen && chosen.key !== formerChoice) this.#node(chosen).scrollIntoView({ block: "nearest" });
  }

  /** The row with that key, or if there is none, the current one. */
  focus(key) {
    const drawn = this.#drawn.get(key) ?? this.#drawn.get(this.#current);
    drawn?.node.focus();
  }

  #node(row) {
    return this.#drawn.get(row.key).node;
  }

  #rowOf(target) {
    const key = target.closest(".node")?.dataset.key;
    return this.#rows.find((row) => row.key === key);
  }

  #draw(row) {
    const drawn = this.#drawn.get(row.key) ?? { node: h("div", { role: "treeitem", tabindex: -1, "data-key": row.key }) };
    const { node } = drawn;
    const look = JSON.stringify([row.label, row.look, row.expanded === undefined]);
    if (look !== drawn.look) {
      const { end, below } = row.draw?.() ?? {};
      const twist = h("span.twist", null, row.expanded !== undefined && icon("right"));
      const parts = [twist, h("span.node-title", { dir: "auto" }, row.label), " ", h("span.node-end", null, end)];
      node.replaceChildren(h("div.node-line", null, parts), " ", below || "");
      setTabStops(node, node.tabIndex);
    }
    // A long tree is shown anew at each step of scrolling, and nearly all of its rows stay as they are.
    const state = JSON.stringify([look, row.kind, row.level, row.description, row.position, row.siblings.count, row.expanded, row.selected]);
    if (state === drawn.state) return drawn;
    node.className = `node ${row.kind ?? ""}`;
    node.style.setProperty("--level", row.level);
    // From its content, the name would take in those of the row's buttons.
    const extras = [...node.querySelectorAll(".chip, .summary")].map((each) => each.textContent.trim());
    node.ariaLabel = [row.label, ...extras].join(", ");
    node.ariaDescription = row.description ?? null;
    node.ariaLevel = row.level;
    node.ariaPosInSet = row.position;
    node.ariaSetSize = row.siblings.count;
    node.ariaExpanded = row.expanded ?? null;
    node.ariaSelected = row.selected ?? null;
    return { node, look, state };
  }

  /** The tree is one stop for Tab, followed by the buttons of that one row. */
  #makeCurrent(row) {
    if (!row) return;
    const former = this.#drawn.get(this.#current);
    if (former) setTabStops(former.node, -1);
    this.#current = row.key;
    setTabStops(this.#node(row), 0);
  }

  #onClick({ target }) {
    if (target.closest("button, .summary")) return;
    const row = this.#rowOf(target);
    if (target.closest(".twist") && row.expanded !== undefined) row.toggle(!row.expanded);
    else row?.activate?.();
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const rows = this.#rows;
    const row = this.#rowOf(event.target);
    const at = rows.indexOf(row);
    const move = (target) => target && this.#node(target).focus();
    const onRow = { Enter: row.activate, " ": row.activate, ...row.keys };
    const action = {
      ArrowDown: () => move(rows[at + 1]),
      ArrowUp: () => move(rows[at - 1]),
      Home: () => move(rows[0]),
      End: () => move(rows.at(-1)),
      ArrowRight: () => (row.expanded === false ? row.toggle(true) : rows[at + 1]?.level > row.level && move(rows[at + 1])),
      ArrowLeft: () => (row.expanded ? row.toggle(false) : move(rows.slice(0, at).findLast((r) => r.level < row.level))),
      ...(event.target === this.#node(row) && onRow),
    }[event.key];
    if (action) action();
    else if (/^[\p{L}\p{N}]$/u.test(event.key)) move(this.#typeAhead(event, at));
    else return;
    event.preventDefault();
  }

  #typeAhead({ key, timeStamp }, at) {
    const earlier = timeStamp - this.#typed.at < 700 && this.#typed.text !== key ? this.#typed.text : "";
    const text = earlier + key.toLowerCase();
    this.#typed = { text, at: timeStamp };
    const from = earlier ? at : at + 1;
    const rows = [...this.#rows.slice(from), ...this.#rows.slice(0, from)];
    return rows.find((row) => row.label.toLowerCase().startsWith(text));
  }
}

function setTabStops(node, index) {
  for (const stop of [node, ...node.querySelectorAll("button, a, pre")]) stop.tabIndex = index;
}

/** The list is flat, so a screen reader has to be told each row's place among its siblings. */
function countSiblings(rows) {
  const groups = [];
  for (const row of rows) {
    groups.length = row.level;
    row.siblings = groups[row.level - 1] ??= { count: 0 };
    row.position = ++row.siblings.count;
  }
}
