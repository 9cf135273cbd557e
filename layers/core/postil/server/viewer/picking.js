// Selecting words by keyboard. It moves the browser's own selection, so what follows is the same as after a drag.

const HINT = "Arrows move from word to word, and Shift with them selects more. Escape ends it.";
// The selection bar lies over the foot of the page.
const CLEARANCE_PX = 80;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const wordsByNode = new WeakMap();

/** `{node, from, to}` for each word of a text node. A punctuation mark counts as one, so that it can be left out. */
function wordsOf(node) {
  // A node is cut short when a link is made in it.
  if (wordsByNode.get(node)?.length !== node.length) {
    const visible = [...segmenter.segment(node.data)].filter(({ segment }) => segment.trim());
    const words = visible.map(({ segment, index }) => ({ node, from: index, to: index + segment.length }));
    wordsByNode.set(node, { length: node.length, words });
  }
  return wordsByNode.get(node).words;
}

function boxOf({ node, from, to }) {
  const range = new Range();
  range.setStart(node, from);
  range.setEnd(node, to);
  return range.getBoundingClientRect();
}

const isLevel = (box, other) => box.top < (other.top + other.bottom) / 2 && (other.top + other.bottom) / 2 < box.bottom;

/** The position of the word that lies nearest above (`by` is -1) or below this one, in the order of reading. */
function onNextLine(words, at, by) {
  const own = boxOf(words[at]);
  while (words[at + by] && isLevel(own, boxOf(words[at]))) at += by;
  const line = boxOf(words[at]);
  const distance = (position) => Math.abs(boxOf(words[position]).left - own.left);
  let nearest = at;
  for (; words[at] && isLevel(line, boxOf(words[at])); at += by) {
    if (distance(at) < distance(nearest)) nearest = at;
  }
  return nearest;
}

/** The positions of the first and the last word that a DOM range touches. */
function endsOf(words, range) {
  const first = words.findIndex(({ node, to }) => range.comparePoint(node, to - 1) >= 0);
  const last = words.findLastIndex(({ node, from }) => range.comparePoint(node, from + 1) <= 0);
  return first < 0 ? [] : [first, Math.max(first, last)];
}

export class WordPicker {
  #folios;
  #say;
  #hasHinted = false;
  /** The word where the selection began and the one that moves; or null, and then the arrows scroll. */
  #ends = null;

  /** `say` tells the user something. */
  constructor(folios, say) {
    this.#folios = folios;
    this.#say = say;
    folios.element.addEventListener("keydown", (event) => this.#onKey(event) && event.preventDefault());
    folios.element.addEventListener("pointerdown", () => (this.#ends = null));
  }

  /** Selects the words of a range of offsets if that is in view, and otherwise the first word being read. */
  async begin(wanted) {
    await Promise.all(this.#folios.shown.map((folio) => folio.worded));
    const words = this.#words();
    const range = this.#rangeInView(wanted) ?? this.#firstBeingRead();
    const [first, last] = range ? endsOf(words, range) : [];
    if (first === undefined) return this.#say("There are no words here to select.");
    this.#folios.element.focus({ preventScroll: true });
    this.#select(words, first, last);
    if (!this.#hasHinted) this.#say(HINT);
    this.#hasHinted = true;
  }

  #rangesOf(offsets) {
    return this.#folios.shown.flatMap((folio) => folio.rangesOf(offsets));
  }

  #rangeInView(offsets) {
    const ranges = offsets ? this.#rangesOf(offsets) : [];
    if (!ranges.length) return null;
    const [range, last] = [ranges[0], ranges.at(-1)];
    range.setEnd(last.endContainer, last.endOffset);
    const [box, view] = [range, this.#folios.element].map((each) => each.getBoundingClientRect());
    return box.bottom > view.top && box.top < view.bottom ? range : null;
  }

  #firstBeingRead() {
    const [range] = this.#rangesOf({ start: this.#folios.place()?.at ?? 0, end: Infinity });
    range?.collapse(true);
    return range;
  }

  #words() {
    const words = [];
    for (const text of this.#folios.element.querySelectorAll(".words, .prose > div")) {
      const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) for (const word of wordsOf(walker.currentNode)) words.push(word);
    }
    return words;
  }

  /** Tells whether the key meant something. */
  #onKey({ key, shiftKey, altKey, metaKey, target }) {
    if (getSelection().isCollapsed) this.#ends = null;
    if (!this.#ends || !(key in STEPS) || altKey || metaKey || target !== this.#folios.element) return false;
    const words = this.#words();
    const [anchor, moving] = this.#ends.map((word) => words.indexOf(word));
    if (anchor < 0 || moving < 0) return false;
    const isByLine = key === "ArrowUp" || key === "ArrowDown";
    const next = isByLine ? onNextLine(words, moving, STEPS[key]) : moving + STEPS[key];
    if (words[next]) this.#select(words, shiftKey ? anchor : next, next);
    return true;
  }

  #select(words, anchor, moving) {
    this.#ends = [words[anchor], words[moving]];
    const [first, last] = [words[Math.min(anchor, moving)], words[Math.max(anchor, moving)]];
    getSelection().setBaseAndExtent(first.node, first.from, last.node, last.to);
    // The browser tells of it only later, and the next key may come first.
    document.dispatchEvent(new Event("selectionchange"));
    const scroller = this.#folios.element;
    const [box, view] = [boxOf(words[moving]), scroller.getBoundingClientRect()];
    const beyond = (before, after) => Math.min(before, 0) || Math.max(after, 0);
    scroller.scrollBy(beyond(box.left - view.left, box.right - view.left - scroller.clientWidth), beyond(box.top - view.top, box.bottom - view.bottom + CLEARANCE_PX));
  }
}
