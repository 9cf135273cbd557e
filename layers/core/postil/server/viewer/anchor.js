// Holds a point of the document still on the screen, while pictures load, folios come and go, and the zoom changes.

export class Anchor {
  #scroller;
  #held = null;
  #scrollTop = 0;

  constructor(scroller) {
    this.#scroller = scroller;
  }

  /** Keeps the point at `share` of the element's height `y` pixels below the scroller's top. */
  hold(element, share, y) {
    this.#held = { element, share, y };
    this.restore();
  }

  /** Keeps that point where it is now. */
  holdStill(element, share) {
    this.hold(element, share, this.#heightOf(element, share));
  }

  restore() {
    const { element, share, y } = this.#held ?? {};
    const drift = element?.isConnected ? this.#heightOf(element, share) - y : 0;
    // Even setting it to what it is would stop a smooth scroll.
    if (Math.abs(drift) >= 1) this.#scroller.scrollTop += drift;
    this.#scrollTop = this.#scroller.scrollTop;
  }

  /** Whether someone else has scrolled since. */
  get isLeft() {
    return Math.abs(this.#scroller.scrollTop - this.#scrollTop) >= 1;
  }

  #heightOf(element, share) {
    const box = element.getBoundingClientRect();
    return box.top + share * box.height - this.#scroller.getBoundingClientRect().top;
  }
}
