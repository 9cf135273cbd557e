// A page's words as unseen text over its picture, so that they can be selected, copied and highlighted.

import { h } from "./dom.js";

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "100px sans-serif";

/** The layer's `element`, and its `words` as `{element, start, end}`. `aspect` is the page's height over its width. */
export function textLayer(blocks, aspect) {
  const words = [];
  const children = blocks.map((block) => [
    linesOf(block.words).map((line) =>
      line.words.map((word, at) => {
        const element = wordElement(word, line.words[at + 1], line, aspect);
        if (word.start !== null) words.push({ element, start: word.start, end: word.end });
        return element;
      }),
    ),
    h("br"),
  ]);
  return { element: h("div.words", null, children), words };
}

/** The words of a line share one height, so that a selection has a straight edge. */
function linesOf(words) {
  const lines = [];
  for (const word of words) {
    const [, top, , bottom] = word.box;
    const line = lines.at(-1);
    const middle = (top + bottom) / 2;
    if (line && line.top < middle && middle < line.bottom) {
      Object.assign(line, { top: Math.min(line.top, top), bottom: Math.max(line.bottom, bottom) });
      line.words.push(word);
    } else {
      lines.push({ top, bottom, words: [word] });
    }
  }
  return lines;
}

function wordElement({ text, box: [left, , right] }, next, line, aspect) {
  const element = h("span", null, `${text} `);
  // Sizes are shares of the page's width, so that they hold at any zoom.
  const size = Math.max((line.bottom - line.top) * aspect, 0.001);
  const stretch = (right - left) / ((ruler.measureText(text).width / 100) * size) || 1;
  const gap = Math.max((next?.box[0] ?? right) - right, 0);
  Object.assign(element.style, {
    left: `${left * 100}%`,
    top: `${line.top * 100}%`,
    fontSize: `${size * 100}cqw`,
    // A word reaches to the next one, so that a drag never falls between two.
    minWidth: `${((right - left + gap) / stretch) * 100}cqw`,
    scale: `${stretch} 1`,
  });
  return element;
}
