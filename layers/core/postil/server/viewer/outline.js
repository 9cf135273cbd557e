// A document's index as a tree: which entries show under a filter and a depth limit.

/**
 * Nodes `{entry, parent, children, depth}` in reading order. Each entry is placed exactly once, so an entry whose
 * parent is missing, or that is its own ancestor, becomes a root and no walk can go round for ever.
 */
export function nest(entries) {
  const known = new Set(entries.map((entry) => entry.section_id));
  const byParent = Map.groupBy(entries, (entry) => (known.has(entry.parent_id) ? entry.parent_id : null));
  const nodes = new Map();
  for (const root of [...(byParent.get(null) ?? []), ...entries]) {
    const waiting = [[root, null]];
    while (waiting.length) {
      const [entry, parent] = waiting.pop();
      if (nodes.has(entry.section_id)) continue;
      const node = { entry, parent, children: [], depth: (parent?.depth ?? 0) + 1 };
      nodes.set(entry.section_id, node);
      parent?.children.push(node);
      for (const child of byParent.get(entry.section_id)?.toReversed() ?? []) waiting.push([child, node]);
    }
  }
  return [...nodes.values()];
}

/** From the node's parent up to its root. */
export function ancestors(node) {
  const found = [];
  for (let above = node.parent; above; above = above.parent) found.push(above);
  return found;
}

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Whether the text holds every word of the filter, whatever their case and accents. */
export function matches(filter, ...texts) {
  const folded = fold(texts.join(" "));
  return fold(filter).split(/\s+/).every((word) => folded.includes(word));
}

/** The nodes within the depth limit that match, with their ancestors; and how many matches lie deeper. */
export function sift(nodes, filter, maxDepth) {
  const kept = new Set();
  let deeper = 0;
  for (const node of nodes) {
    if (filter && !matches(filter, node.entry.title, node.entry.long_description)) continue;
    deeper += node.depth > maxDepth;
    for (const member of [node, ...ancestors(node)]) if (member.depth <= maxDepth) kept.add(member);
  }
  return { kept: nodes.filter((node) => kept.has(node)), deeper };
}

/** The innermost section that holds the offset. */
export function sectionAt(nodes, offset, maxDepth = Infinity) {
  return nodes.findLast(({ entry, depth }) => depth <= maxDepth && entry.start <= offset && offset < entry.end);
}
