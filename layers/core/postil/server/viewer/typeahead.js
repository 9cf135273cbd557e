// What is typed for a form that is not on the screen. Without this, the letters of a reason would each be a command.

// Where no form is coming, a key after such a pause is a command again.
const PAUSE_MS = 1500;

export class TypeAhead {
  /** `{text, open, until}` while keys are held back. */
  #held = null;
  #onDropped;

  /** `onDropped` is called for each letter that goes nowhere. */
  constructor(onDropped) {
    this.#onDropped = onDropped;
  }

  /** Keeps what is typed until `deliver` gives it to `open`. */
  keepFor(open) {
    this.#held = { text: "", open, until: Infinity };
  }

  /** No form is coming. What is typed is dropped until a pause, Enter, Escape or an arrow. */
  drop() {
    this.#held = { text: "", open: null, until: performance.now() + PAUSE_MS };
  }

  get isWaiting() {
    return Boolean(this.#held?.open);
  }

  deliver() {
    if (!this.isWaiting) return;
    const { open, text } = this.#held;
    this.#held = null;
    open(text);
  }

  /** Tells whether the key was taken as typing. Enter saves nothing, since the reviewer has not seen the cell. */
  takes({ key, ctrlKey, metaKey, timeStamp }) {
    const held = this.#held;
    if (!held || ctrlKey || metaKey || ["Shift", "AltGraph", "CapsLock", "Dead"].includes(key)) return false;
    const isText = [...key].length === 1 || key === "Backspace";
    const hasPaused = timeStamp > held.until;
    if (hasPaused || !(isText || key === "Enter")) {
      this.#held = null;
      return false;
    }
    if (held.open) {
      if (isText) held.text = key === "Backspace" ? [...held.text].slice(0, -1).join("") : held.text + key;
    } else if (isText) {
      held.until = timeStamp + PAUSE_MS;
      this.#onDropped();
    } else {
      this.#held = null;
    }
    return true;
  }
}
