// Marks the words in which two texts differ.

import { h } from "./dom.js";

// The comparison takes the product of the two lengths. Past this, all between the common ends is marked.
const MAX_PAIRS = 1_000_000;

const wordsOf = (text) => text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\d+(?:[.,]\d+)*|[\p{L}\p{M}]+|\s+|./gsu) ?? [];

/** The children of both sides: the old text with `<del>`, and the new one with `<ins>`. */
export function differences(before, after) {
  const [olds, news] = [wordsOf(before), wordsOf(after)];
  const [keptOld, keptNew] = common(olds, news);
  return [withMarks(olds, keptOld, "del"), withMarks(news, keptNew, "ins")];
}

/** For each side, the positions of a longest run of words that both have in the same order. */
function common(olds, news) {
  const kept = [new Set(), new Set()];
  const keep = (old, fresh) => [old, fresh].forEach((at, side) => kept[side].add(at));
  let [first, oldEnd, newEnd] = [0, olds.length, news.length];
  for (; first < oldEnd && first < newEnd && olds[first] === news[first]; first++) keep(first, first);
  while (oldEnd > first && newEnd > first && olds[oldEnd - 1] === news[newEnd - 1]) keep(--oldEnd, --newEnd);
  const [rows, columns] = [oldEnd - first, newEnd - first];
  if (rows * columns > MAX_PAIRS) return kept;

  const isSame = (row, column) => olds[first + row] === news[first + column];
  const longest = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let row = rows - 1; row >= 0; row--) {
    for (let column = columns - 1; column >= 0; column--) {
      longest[row][column] = isSame(row, column) ? longest[row + 1][column + 1] + 1 : Math.max(longest[row + 1][column], longest[row][column + 1]);
    }
  }
  for (let [row, column] = [0, 0]; row < rows && column < columns; ) {
    if (isSame(row, column)) keep(first + row++, first + column++);
    else if (longest[row + 1][column] >= longest[row][column + 1]) row++;
    else column++;
  }
  return kept;
}

function withMarks(words, kept, tag) {
  const runs = [];
  words.forEach((word, at) => {
    // A space between two changed words would split their mark.
    const isBetweenChanges = !word.trim() && !kept.has(at - 1) && !kept.has(at + 1);
    const isChanged = !kept.has(at) || isBetweenChanges;
    if (runs.at(-1)?.isChanged === isChanged) runs.at(-1).text += word;
    else runs.push({ isChanged, text: word });
  });
  return runs.map(({ isChanged, text }) => (isChanged ? h(tag, null, text) : text));
}
