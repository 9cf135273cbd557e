// A document's findings, beside its pages. Each quotation leads to its words, which are underlined.

import { go, linkTo, param, place } from "./address.js";
import { findingsPath, request } from "./api.js";
import { Cache } from "./cache.js";
import { focusMain } from "./dialog.js";
import { empty, failure, h, iconButton, loading, onChange, refill } from "./dom.js";
import { fieldLabel, stateIcon, STATES, stateText, valueText } from "./gridcells.js";
import { onCatchUp, onPoll } from "./library.js";
import { Underlines } from "./underlines.js";
import { dotted, pageNoun, shortened } from "./words.js";

const QUOTED_CHARS = 200;

/** By a document's id, its cells by their fields' names. */
export const findingsOf = new Cache(async (document_id) => {
  return (await request("GET", findingsPath("row", { document_id }))).cells;
});

const areShown = () => Boolean(param("findings"));
const renew = () => findingsOf.renew(areShown() && param("document"));
onCatchUp(renew);
onPoll(renew);

export const toGrid = (doc, text, cell) => h("a", { ...linkTo({ ...place(), grid: doc.collection, ...cell }), "data-key": text }, text);

export class FindingsPanel {
  button = iconButton("grid", "Findings", () => go({ findings: areShown() ? null : 1 }, { replace: true }));
  element = h("aside.findings", { "aria-label": "Findings", tabindex: 0, hidden: true });
  #doc;
  #folios;
  #evidence = [];
  #underlines = new Underlines("evidence");

  constructor(doc, folios) {
    this.#doc = doc;
    this.#folios = folios;
    folios.addEventListener("text", () => this.#underline());
  }

  /** Shows or hides itself, as the URL says. */
  follow() {
    const { value, error } = areShown() ? findingsOf.need(this.#doc.document_id) : {};
    this.#draw([areShown(), value, value ? null : error?.message]);
  }

  #draw = onChange(([isShown, cells, message]) => {
    this.button.ariaPressed = isShown;
    this.element.hidden = !isShown;
    const close = iconButton("close", "Close the findings", () => (this.button.click(), focusMain()), { class: "small", "data-key": "close" });
    refill(this.element, isShown && [h("header.row", null, h("h2", null, "Findings"), close), this.#body(cells, message)]);
    // What a revision changed is no longer the finding's evidence.
    this.#evidence = Object.values(cells ?? {}).flatMap((cell) => cell.evidence.filter((quotation) => quotation.previous == null));
    this.#underline();
  });

  #underline() {
    this.#underlines.show(this.#folios.shown.flatMap((folio) => this.#evidence.flatMap((quotation) => folio.rangesOf(quotation))));
  }

  #body(cells, message) {
    if (message) return failure("The findings did not load", { message }, findingsOf.retry(this.#doc.document_id));
    if (!cells) return loading("Loading the findings…");
    const items = Object.entries(cells).map(([name, cell]) => this.#item(name, cell));
    if (!items.length) return empty("grid", "No fields yet", h("p", null, "A collection's fields are defined in ", toGrid(this.#doc, "its grid"), "."));
    const isRow = this.#doc.status !== "superseded";
    return [h("ul", null, items), isRow && h("p", null, toGrid(this.#doc, "Review them in the grid", { row: this.#doc.document_id }))];
  }

  #item(name, cell) {
    const state = h(`span.chip.row.${STATES[cell.status].tone}`, null, stateIcon(cell.status), stateText(cell));
    return h(
      "li",
      { dir: "auto" },
      h("div.row", null, h("h3", null, fieldLabel(name)), state),
      h("p.value", null, valueText(cell)),
      cell.reason && h("p.bad", null, cell.reason),
      cell.note && h("p.faint", null, cell.note),
      cell.evidence.map((quotation, at) => this.#quotation(quotation, `${name} ${at}`)),
    );
  }

  #quotation({ text, previous, page, start, end }, key) {
    const where = dotted(page && `${pageNoun(this.#doc.format)} ${page}`, previous != null && "since revised");
    const link = { ...linkTo(place(this.#doc.document_id, { page, start, end })), "data-key": key };
    return h("a.finding-quote", link, h("q", null, shortened(previous ?? text, QUOTED_CHARS)), " ", h("small", null, where));
  }
}
