// Tells where each letter on the screen stands in the document's Markdown, whose offsets citations count.

// What Markdown does not show, though it has letters: pictures, link targets, breaks, list numbers, fences, entities.
const UNSHOWN = /!\[(?:\\.|[^\]\\])*\]\(picture:\w+\)|\]\([^()\s]*\)|<br ?\/?>|^ *\d{1,9}[.)] |^ *```.*|(?<=&)#?\w+;/gm;

/**
 * `{node, at, size, offset}` for each letter of an element that shows `source`, which begins at `start`.
 * `at` and `size` count as the DOM does, and `offset` counts code points, as the server does.
 */
export function lettersOf(element, source, start) {
  const shown = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const found of node.data.matchAll(/\S/gu)) shown.push({ node, at: found.index, size: found[0].length, letter: found[0] });
  }
  const blanked = source.replace(UNSHOWN, (unshown) => " ".repeat([...unshown].length));
  const places = traced(shown, [...blanked]) ?? traced(shown, [...source]) ?? spread(shown, [...source].length);
  return shown.map((letter, at) => ({ ...letter, offset: start + places[at] }));
}

/** Each letter's next occurrence in the source; or null if one has none. */
function traced(shown, source) {
  let at = -1;
  const places = [];
  for (const { letter } of shown) {
    at = source.indexOf(letter, at + 1);
    if (at < 0) return null;
    places.push(at);
  }
  return places;
}

/** For a word that is spelt otherwise on the page, as with a ligature. */
const spread = (shown, length) => shown.map((_, at) => Math.round((at * (length - 1)) / Math.max(shown.length - 1, 1)));
