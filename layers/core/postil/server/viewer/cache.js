// Things that are fetched once, when they are first asked for.

import { announce } from "./address.js";
import { released } from "./pressing.js";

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
    await released();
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
