// The part of the annotation form that relates a chunk to others.

import { about } from "./api.js";
import { choice, fill, h, icon, iconButton, toast } from "./dom.js";
import { revisedPlace, Spot } from "./spot.js";
import { capital, dotted, rowGist, shortened, spoken } from "./words.js";

const TYPING_MS = 200;
const OFFERED = 6;

const targetInWords = ({ page, text }) => dotted(shortened(rowGist(text), 140), page && `p. ${page}`);
const keyOf = ({ relation_type, chunk_id }) => JSON.stringify([relation_type, chunk_id]);

/** A part for a `Draft`. */
export function relationsPart(spot, source, { relation_types: types }) {
  let related = [];
  const list = h("ul.related");
  const offers = h("ul.offers", { "aria-label": "Passages to relate it to" });
  const status = h("small", { role: "status" });
  const type = choice(types.map((each) => [each, capital(spoken(each))]), null, { "aria-label": "Kind of relation" });
  const words = h("input", { type: "search", placeholder: "Find its target", "aria-label": "Find a passage to relate it to" });

  const change = (now) => {
    related = now;
    fill(list, related.map(item));
  };
  function item(target) {
    const name = capital(spoken(target.relation_type));
    const remove = () => {
      change(related.filter((other) => other !== target));
      words.focus();
    };
    return h(
      "li",
      null,
      h("input", { type: "hidden", name: "relation", value: keyOf(target) }),
      h("span", { dir: "auto" }, h("strong", null, name), " ", targetInWords(target)),
      iconButton("close", `Remove the relation to ${shortened(rowGist(target.text), 40)}`, remove),
    );
  }
  function offer(chunk) {
    const add = () => {
      const target = { ...chunk, relation_type: type.value };
      change([...related.filter((other) => keyOf(other) !== keyOf(target)), target]);
      words.value = "";
      words.focus();
      look();
    };
    return h("li", null, h("button.quiet", { type: "button", dir: "auto", onclick: add }, icon("plus"), targetInWords(chunk)));
  }
  async function look() {
    const text = words.value.trim();
    const found = text ? await about(spot.document_id, "chunks", { unit: spot.unit, text }).catch((error) => ({ chunks: [], error })) : { chunks: [] };
    if (text !== words.value.trim()) return;
    const others = found.chunks.filter((chunk) => chunk.chunk_id !== source.chunk_id);
    fill(offers, others.slice(0, OFFERED).map(offer));
    offers.scrollIntoView({ block: "nearest" });
    status.textContent = "";
    if (text && !others.length) status.textContent = found.error?.message ?? "No other passage has those words.";
    if (others.length > OFFERED) status.textContent = "More passages have those words. Type more of them.";
  }
  async function successorOf(target) {
    const current = await revisedPlace(spot, target);
    if (current?.passage !== "same") return null;
    const { chunks } = await new Spot(current, { ...current, unit: spot.unit, isPhrase: target.chunk_id.startsWith("range-") }).read();
    return chunks.length ? { ...chunks[0], relation_type: target.relation_type } : null;
  }
  let pause;
  words.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(look, TYPING_MS);
  };
  words.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    offers.querySelector("button")?.focus();
  };

  return {
    element: h("fieldset", { hidden: !types.length }, h("legend", null, "Relations"), list, h("div.row", null, type, words), offers, status),
    typed: () => related.map(keyOf).sort(),
    of: (stored) => stored.related.map(keyOf).sort(),
    set: (stored) => change(stored.related),
    describe: (stored) => stored.related.map((each) => `${capital(spoken(each.relation_type))}: ${targetInWords(each)}`).join("\n"),
    /** After a revision, while the spot is still in the old text. */
    async moveTo(chunk) {
      const targets = await Promise.all(related.map(successorOf));
      if (targets.includes(null)) toast("A relation was left out, since the revision changed its target.");
      source = chunk;
      change(targets.filter(Boolean));
      fill(offers);
    },
    fields() {
      const byType = Map.groupBy(related, (target) => target.relation_type);
      return Object.fromEntries([...byType].map(([name, targets]) => [name, targets.map((target) => target.chunk_id)]));
    },
  };
}
