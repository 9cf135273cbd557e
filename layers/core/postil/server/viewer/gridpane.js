// Beside the grid: the cell under the cursor with its page, and the reviewer's actions on it.
//
// A verdict names the version of the cell that this pane shows, and the server refuses it for any other.

import { linkTo, place } from "./address.js";
import { empty, failure, fill, h, icon, iconButton, loading } from "./dom.js";
import { byline, card, hasChangedWords } from "./gridcard.js";
import { EvidencePage } from "./gridevidence.js";
import { Correction, Rejection } from "./gridforms.js";
import { user } from "./library.js";
import { revisedPlace } from "./spot.js";
import { TypeAhead } from "./typeahead.js";
import { isPictured } from "./words.js";

// Nobody reads a value sooner than this, so a key that comes earlier was meant for the cell before.
const GLANCE_MS = 250;
// While an arrow key is held down, the cells that fly past are not fetched.
const PASSING_MS = 120;
const CHANGED = "This finding changed while you were looking at it. Check it, and then say so again.";
const NO_FORM = "No form is open here, so what you type does nothing. Press Escape to go on.";

export class CellPane {
  typeAhead = new TypeAhead(() => this.tell(NO_FORM));
  #rows;
  #on;
  #cursor = {};
  #opening = null;
  #movedAt = -Infinity;
  /** `{id, field, definition, doc, cell, position, earlier, isSeen, isWarned}`, once it is on the screen. */
  #shown = null;
  #form = null;
  /** By cell, the forms that were typed in and then left, neither saved nor cancelled. R or C opens them again. */
  #drafts = new Map();
  #edited = new WeakSet();
  #page;
  #bar = h("header.row.pane-bar");
  #card = h("div.finding", { tabindex: 0, role: "group", "aria-label": "The finding" });
  #slot = h("div.form-slot");
  #told = h("p.pane-told", { role: "status" });
  #buttons = {};
  #useSelection;

  /** `on` has `review(shown, action, more)`, `fail(shown, action, error)`, `next()`, `undo()`, `back()`, `catchUp()`, `say(text)` and `focusGrid()`. */
  constructor(rows, on, signal) {
    this.#rows = rows;
    this.#on = on;
    this.#page = new EvidencePage({ onSelect: (selected) => this.#onSelect(selected), say: on.say }, signal);
    const action = (name, key, look, onclick) => {
      const attributes = { type: "button", onclick, "aria-keyshortcuts": key, "data-hint": key };
      return (this.#buttons[name] = h(`button.${look}`, attributes, name));
    };
    const verdicts = [
      action("Approve", "A", "primary", () => this.approve()),
      action("Reject", "R", "", () => this.reject()),
      action("Correct", "C", "", () => this.correct()),
      action("Undo", "U", "quiet", on.undo),
    ];
    const footer = h("div.row.verdicts", { role: "group", "aria-label": "Review" }, user.canWrite && verdicts, action("Next", "N", "quiet", on.next));
    const keepSelection = (event) => event.preventDefault();
    const use = h("button.quiet", { onclick: () => this.correct(), onmousedown: keepSelection, "data-hint": "C" }, icon("pencil"), "Use as evidence");
    this.#useSelection = h("div.selection-bar", { hidden: true }, use);
    this.element = h("section.cell-pane", { "aria-label": "The chosen cell" }, this.#bar, this.#card, this.#page.element, this.#useSelection, this.#told, this.#slot, footer);
  }

  /** Resolves once the cell's page is on the screen. */
  async show(cursor) {
    this.#loseForm();
    this.#cursor = cursor;
    this.#shown = null;
    this.tell("");
    this.#drawButtons();
    if (!cursor.id || !cursor.field) return this.#showInstead(empty("grid", "Choose a cell", h("p", null, cursor.id ? "Enter opens this document." : "Enter sorts by this column.")));
    fill(this.#card, loading("Opening the finding…"));
    const isPassing = performance.now() - this.#movedAt < PASSING_MS;
    const opening = (this.#opening = {});
    this.#movedAt = performance.now();
    if (isPassing) await new Promise((done) => setTimeout(done, PASSING_MS));
    if (opening === this.#opening) await this.#open(null);
  }

  /** Shows the cell again if someone has changed it, or if `id`, a later version, has taken its document's place. */
  follow(id = this.#cursor.id) {
    const shown = this.#shown;
    const isRevised = id !== this.#cursor.id;
    this.#cursor = { ...this.#cursor, id };
    if (!this.#cursor.field || (this.#opening && !isRevised)) return;
    if (isRevised || (shown && this.#rows.isBehind(shown, shown.field))) this.#open(shown);
    else if (shown && JSON.stringify(shown.definition) !== JSON.stringify(this.#definition())) this.#open(shown);
  }

  #definition() {
    return this.#rows.view?.fields.find(({ name }) => name === this.#cursor.field);
  }

  async #open(before) {
    const opening = (this.#opening = {});
    const { id, field } = this.#cursor;
    const { doc, cell, error } = await this.#rows.whole(id, field).catch((error) => ({ error }));
    if (opening !== this.#opening) return;
    this.#opening = null;
    if (error) return this.#showInstead(failure("The finding did not open", error, () => this.show(this.#cursor)));
    if (!cell || !this.#definition()) return this.#showInstead(empty("grid", "No such cell", h("p", null, "This document's collection does not have the field.")));
    const isChanged = before && !before.isWritten && (cell.version !== before.cell.version || cell.status !== before.cell.status);
    const position = Math.max(cell.evidence.findIndex(({ previous }) => previous != null), 0);
    const earlier = isChanged ? before.cell : before?.earlier;
    const shown = (this.#shown = { id, field, definition: this.#definition(), doc, cell, position, earlier, isWarned: !isChanged && before?.isWarned });
    setTimeout(() => {
      shown.isSeen = true;
      this.#drawButtons();
    }, GLANCE_MS);
    this.#form?.follow?.(shown);
    this.#drawBar();
    this.#drawButtons();
    const showing = this.showQuotation(position);
    this.typeAhead.deliver();
    await showing;
  }

  #showInstead(state) {
    this.#opening = this.#shown = null;
    this.#loseForm();
    this.#drawBar();
    this.#drawButtons();
    fill(this.#card, state);
    this.#page.close();
  }

  /** By default the next one. */
  showQuotation(position = this.#shown?.position + 1) {
    const shown = this.#shown;
    if (!shown) return;
    shown.position = position % (shown.cell.evidence.length || 1);
    const hadFocus = this.#card.contains(document.activeElement);
    const wasOnMore = document.activeElement.matches(".more-evidence");
    fill(this.#card, card(shown, (at) => this.showQuotation(at)));
    const current = this.#card.querySelector("[aria-current]");
    if (hadFocus) ((wasOnMore && this.#card.querySelector(".more-evidence")) || current || this.#card).focus();
    if (shown.position) current.scrollIntoView({ block: "nearest" });
    else this.#card.scrollTop = 0;
    return this.#page.open(shown.doc, shown.cell.evidence[shown.position]);
  }

  async fetchAhead({ id, field }) {
    const { doc, cell } = await this.#rows.whole(id, field);
    await this.#page.fetchAhead(doc, cell.evidence.find(({ previous }) => previous != null) ?? cell.evidence[0]);
  }

  /** It shows until the cursor moves. */
  tell(text) {
    this.#told.textContent = text;
  }

  scroll(by) {
    this.#page.scroll(by);
  }

  find() {
    this.#page.find();
  }

  pickWords() {
    if (this.#shown && this.isInView) this.#page.pickWords();
  }

  switchView() {
    if (!this.#shown) return;
    this.#page.asText = !this.#page.asText;
    this.#bar.querySelector("[aria-pressed]")?.setAttribute("aria-pressed", this.#page.asText);
    this.showQuotation(this.#shown.position);
  }

  openInReader() {
    this.#bar.querySelector("a")?.click();
  }

  #drawBar() {
    const back = iconButton("left", "Back to the grid", this.#on.back, { class: "square back-to-grid" });
    if (!this.#shown) return fill(this.#bar, back);
    const { id, doc, cell } = this.#shown;
    const { page, start, end, url } = cell.evidence[0] ?? {};
    const name = h("a.clip", { ...linkTo(place(id, { page, start, end, url })), dir: "auto", title: "Open it in the reader (O)" }, doc.filename);
    const view = isPictured(doc.format) && iconButton("file", "Show as text (T)", () => this.switchView(), { class: "square", "aria-pressed": this.#page.asText });
    const hadFocus = this.#bar.contains(document.activeElement);
    fill(this.#bar, back, h("div.names", null, name, h("small.clip", null, byline(cell) || "\u00a0")), view, iconButton("search", "Find in the document (F)", () => this.find()));
    if (hadFocus) name.focus();
  }

  #drawButtons() {
    const isRecorded = this.#shown && this.#shown.cell.status !== "pending";
    this.#buttons.Approve.ariaDisabled = !(isRecorded && this.#shown.isSeen);
    this.#buttons.Reject.ariaDisabled = !isRecorded;
    this.#buttons.Correct.ariaDisabled = !this.#shown;
    // Between two cells the buttons would flicker.
    this.element.classList.toggle("is-waiting", Boolean(isRecorded || (!this.#shown && this.#cursor.field && this.#cursor.id)));
  }

  /** On a phone the grid may cover this pane. */
  get isInView() {
    return this.element.checkVisibility({ visibilityProperty: true });
  }

  approve() {
    const shown = this.#shown;
    if (!shown?.isSeen || shown.isWritten || this.#form || !this.isInView) return;
    if (shown.cell.status === "pending") return this.tell("Nothing is recorded here, so there is nothing to approve.");
    // The value has to be held against the new words, and they become its evidence.
    if (hasChangedWords(shown.cell)) return this.correct();
    if (this.#mustWarn()) return this.tell(CHANGED);
    if (shown.cell.status !== "approved") this.#send(shown, "approve").catch((error) => this.#on.fail(shown, "approve", error));
    this.#on.next();
  }

  /** `typed` is what the reviewer typed while the cell was opening. */
  reject(typed = "") {
    if (!this.#isReadyFor((text) => this.reject(text))) return;
    if (this.#shown.cell.status !== "pending") return this.#openForm(this.#begun(Rejection) ?? new Rejection(this.#formActions("reject")), typed);
    this.tell("Nothing is recorded here, so there is nothing to reject.");
    this.typeAhead.drop();
  }

  correct(typed = "") {
    if (!this.#isReadyFor((text) => this.correct(text))) return;
    const { selected } = this.#page;
    const form = this.#begun(Correction) ?? new Correction(this.#shown.definition, this.#shown, this.#formActions("correct"));
    form.follow(this.#shown);
    this.#openForm(form, typed);
    if (selected) form.take(selected);
  }

  /** A form for another type of value would not do, so the field's definition is part of it. */
  #draftKey(kind) {
    return JSON.stringify([this.#cursor.id, this.#definition(), kind.name]);
  }

  /** The form of this class that is open, or that was left unfinished on this cell. */
  #begun(kind) {
    const form = this.#form instanceof kind ? this.#form : this.#drafts.get(this.#draftKey(kind));
    return form === this.#form || this.#edited.has(form) ? form : null;
  }

  #keepDraft() {
    if (this.#edited.has(this.#form)) this.#drafts.set(this.#draftKey(this.#form.constructor), this.#form);
  }

  /** Whether a form can open now. If the cell is still on its way, `open` is called once it is there. */
  #isReadyFor(open) {
    if (this.#shown && this.isInView) return true;
    if (this.#opening && this.isInView) this.typeAhead.keepFor(open);
    else this.typeAhead.drop();
    return false;
  }

  /** A change may have come in the very moment of the key, so the first verdict after one is held back. */
  #mustWarn() {
    const shown = this.#shown;
    const isDue = shown.earlier && !shown.isWarned;
    shown.isWarned = true;
    return isDue || !shown.isSeen;
  }

  async #send(shown, action, more) {
    Object.assign(shown, { isWritten: true, earlier: null });
    try {
      await this.#on.review(shown, action, more);
    } catch (error) {
      shown.isWritten = false;
      throw error;
    }
  }

  #formActions(action) {
    const write = async (shown, form, values) => {
      if (shown.earlier && this.#mustWarn()) throw new Error(CHANGED);
      // Offsets count in the text on the screen, and a new reading of it leaves a cell's version as it was.
      const isRevised = values.evidence?.length && (await revisedPlace(shown.doc, {}));
      if (isRevised) await this.#on.catchUp();
      // A reviewer who has gone on meanwhile has still saved.
      if (isRevised || (form === this.#form && shown !== this.#shown)) throw new Error(CHANGED);
      await this.#send(shown, action, values);
    };
    const save = async (values) => {
      const [shown, form] = [this.#shown, this.#form];
      const { id, field } = shown;
      await write(shown, form, values).catch((error) => {
        // The form that would show it may be gone.
        if (!form.element.isConnected) this.#on.fail(shown, action, error);
        throw error;
      });
      this.#edited.delete(form);
      if (id !== this.#cursor.id || field !== this.#cursor.field) return;
      this.#closeForm();
      this.#on.next();
    };
    return { save, cancel: () => this.#closeForm(), edited: () => this.#edited.add(this.#form), pickWords: () => this.pickWords() };
  }

  #openForm(form, typed) {
    if (form !== this.#form) {
      this.#keepDraft();
      fill(this.#slot, form.element);
    }
    this.#drafts.delete(this.#draftKey(form.constructor));
    this.#form = form;
    this.#useSelection.hidden = true;
    form.focus();
    if (typed) form.type(typed);
  }

  /** The cell has gone from under a form, or from under the wait for one, and the reviewer may still be typing. */
  #loseForm() {
    if (this.typeAhead.isWaiting || this.#slot.contains(document.activeElement)) this.typeAhead.drop();
    this.#keepDraft();
    this.#closeForm();
  }

  #closeForm() {
    if (this.#slot.contains(document.activeElement)) this.#on.focusGrid();
    this.#form = null;
    fill(this.#slot);
  }

  /** Ends the selecting of words, or else closes the form. Tells whether there was either. */
  cancel() {
    const [form, selected] = [this.#form, this.#page.selected];
    this.#page.clearSelection();
    if (!selected) this.#closeForm();
    if (selected && form) form.focus();
    else if (selected || form) this.#on.focusGrid();
    return Boolean(selected || form);
  }

  #onSelect(selected) {
    if (selected && this.#form instanceof Correction) this.#form.take(selected);
    this.#useSelection.hidden = !(selected && user.canWrite && !this.#form);
  }
}
