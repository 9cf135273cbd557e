// Saving a form over something that an agent may have changed meanwhile, so that neither's writing is lost unseen.

import { ApiError } from "./api.js";
import { field } from "./dialog.js";
import { h } from "./dom.js";

const CLASH = "Someone changed this while you were editing. Their version stands under yours. Save again to keep yours.";

/**
 * A part of a form has its `element`, and four functions: `typed()` and `of(stored)` give values to compare,
 * `set(stored)` puts a stored value into the form, and `describe(stored)` words it.
 */
export function textPart(label, control, of, help) {
  const asTyped = (stored) => (of(stored) ?? "").replace(/\r\n?/g, control.tagName === "TEXTAREA" ? "\n" : "");
  return {
    element: field(label, control, help),
    typed: () => control.value,
    of: asTyped,
    set: (stored) => (control.value = asTyped(stored)),
    describe: asTyped,
  };
}

export class Draft {
  #parts;
  #base;
  #notices = [];
  /** What a revision carried over, until it has been merged with the form. */
  #carried = null;

  /** `parts` are by name. `stored` has a `version`. */
  constructor(parts, stored) {
    this.#parts = parts;
    this.#base = stored;
    for (const part of Object.values(parts)) part.set(stored);
  }

  /** The form is now about this, in the document's next version. Over a blank one, all that the form holds is written. */
  moveTo(stored, isBlank) {
    this.#carried = isBlank ? null : stored;
    if (isBlank) this.#base = stored;
  }

  /** `write(names, version)` stores the parts that were changed. `reread()` gives what is stored now. */
  async save(write, reread) {
    for (const notice of this.#notices.splice(0)) notice.remove();
    const carried = this.#carried;
    this.#carried = null;
    if (carried) this.#takeUp(carried, this.#differing((part) => part.typed()));
    for (;;) {
      const mine = this.#differing((part) => part.typed());
      try {
        return await write(mine, this.#base.version);
      } catch (error) {
        const stored = error.code === "conflict" && (await reread());
        if (!stored || stored.version === this.#base.version) throw error;
        this.#takeUp(stored, mine);
      }
    }
  }

  #differing(valueOf) {
    const differs = ([, part]) => JSON.stringify(valueOf(part)) !== JSON.stringify(part.of(this.#base));
    return Object.entries(this.#parts).filter(differs).map(([name]) => name);
  }

  /** Their changes to other parts are simply taken. Where both changed one part, it throws. */
  #takeUp(stored, mine) {
    const theirs = this.#differing((part) => part.of(stored));
    this.#base = stored;
    for (const name of theirs) if (!mine.includes(name)) this.#parts[name].set(stored);
    const clashes = this.#differing((part) => part.typed()).filter((name) => theirs.includes(name));
    for (const name of clashes) this.#showTheirs(this.#parts[name], stored);
    if (clashes.length) throw new ApiError("conflict", CLASH);
  }

  #showTheirs(part, stored) {
    const take = () => {
      part.set(stored);
      notice.remove();
      part.element.querySelector("input, textarea, select").focus();
    };
    const notice = h(
      "div.theirs",
      null,
      h("strong", null, stored.author ? `Saved meanwhile by ${stored.author}` : "Saved meanwhile"),
      h("p", { dir: "auto" }, part.describe(stored) || "(nothing)"),
      h("button", { type: "button", onclick: take }, "Use theirs"),
    );
    part.element.after(notice);
    this.#notices.push(notice);
  }
}
