// Things that are fetched once, when they are first asked for.

import { announce } from "./address.js";

// On a touch screen, the click comes a moment after the finger is lifted.
const CLICK_AFTER_RELEASE_MS = 100;

/** Settles once no link or control is held down. If one were drawn anew before its release, the click would be lost. */
let released = null;

addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest?.("a, button, label, input")) return;
  const listening = new AbortController();
  released = new Promise((resolve) => {
    const ends = { click: 0, contextmenu: 0, pointercancel: 0, pointerup: CLICK_AFTER_RELEASE_MS };
    for (const [kind, delay] of Object.entries(ends)) {
      addEventListener(kind, () => setTimeout(resolve, delay), { capture: true, signal: listening.signal });
    }
  }).then(() => listening.abort());
});

/** `{value}`, `{error}`, or neither while it loads. When it has loaded, everything is drawn again. */
export class Cache extends Map {
  #load;

  /** `load` gets the key, and the value that is being replaced. */
  constructor(load) {
    super();
    this.#load = load;
  }

  need(key) {
    if (!this.has(key)) this.reload(key);
    return this.get(key);
  }

  /** The old value shows until the new one is there, and through an outage. Of two requests, the later one counts. */
  async reload(key, load = this.#load) {
    const waiting = { value: this.get(key)?.value, isLoading: true };
    this.set(key, waiting);
    const outcome = await load(key, waiting.value).then(
      (value) => ({ value }),
      (error) => ({ error, value: error.code === "not_found" ? undefined : waiting.value }),
    );
    await released;
    if (this.get(key) === waiting) {
      this.set(key, outcome);
      announce();
    }
    return outcome;
  }

  /** Fetches these again, if they were ever asked for, and forgets the others. */
  renew(...keys) {
    for (const key of this.keys()) if (!keys.includes(key)) this.delete(key);
    return Promise.all([...this.keys()].map((key) => this.reload(key)));
  }

  retry = (key) => () => {
    this.delete(key);
    announce();
  };
}
