// How a cell's value and state are worded and marked. Each state has a shape of its own, so none needs its colour.

import { h, icon } from "./dom.js";
import { capital, dotted, spoken } from "./words.js";

export const STATES = {
  recorded: { label: "To review", shape: "ring", tone: "strong" },
  stale: { label: "Stale", shape: "alert", tone: "warn" },
  approved: { label: "Approved", shape: "tick", tone: "good" },
  rejected: { label: "Rejected", shape: "close", tone: "bad" },
  pending: { label: "Pending", shape: "minus", tone: "" },
};

export const stateIcon = (status) => icon(STATES[status].shape, `mark-${status}`);

export const derivedMark = () => h("span.derived", { "aria-hidden": true, title: "Derived from its evidence" }, "ƒ");

export const fieldLabel = (name) => capital(spoken(name));

export const isNoneFound = (cell) => cell.status !== "pending" && cell.value === null;

function itemText(item) {
  if (typeof item === "boolean") return item ? "Yes" : "No";
  if (typeof item !== "number") return item;
  // A year reads badly with a comma in it.
  return item.toLocaleString("en", { maximumSignificantDigits: 21, useGrouping: "min2" });
}

export function valueText(cell) {
  if (cell.status === "pending") return "";
  return isNoneFound(cell) ? "None found" : [cell.value].flat().map(itemText).join("; ");
}

export const stateText = (cell) => dotted(STATES[cell.status].label, cell.stated === false && "derived");
