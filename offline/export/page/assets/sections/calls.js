// The chosen function's callers and callees, as `--callers` lists them.

import { figures } from "model/figures.js";
import { formatAmount, formatShare } from "model/format.js";
import { chosenFunction } from "model/functions.js";
import { greatest } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS } from "model/selection.js";
import { FIRST_NODE, sumsByGroup } from "model/stacks.js";
import { watch } from "model/state.js";
import { allWithin, barCell, byId, element } from "widgets/elements.js";
import { functionLink } from "widgets/links.js";

const MOST_ROWS = 200;

/** @type {(id: string, groupOf: (node: number) => number, whenNone: string) => void} */
function showRelatives(id, groupOf, whenNone) {
  const { tree, nodeTotals, whole, measure, leastTotals } = figures();
  const totals = sumsByGroup(tree.grouped(groupOf).outermost, nodeTotals, profile.functions.length);
  const rows = greatest(totals, MOST_ROWS).map((other) =>
    element(
      "tr",
      {},
      element("td", { className: "text" }, functionLink(other)),
      barCell(formatAmount(measure.unit, totals[other]), totals[other] / leastTotals[chosenFunction()]),
      element("td", { className: "muted" }, formatShare(totals[other] / whole)),
    ),
  );
  const none = element("tr", {}, element("td", { className: "text muted" }, whenNone));
  allWithin(byId(id), "tbody")[0].replaceChildren(...(rows.length ? rows : [none]));
}

function showCalls() {
  const { parents, functions } = figures().tree;
  /** @param {number} node */
  const isChosen = (node) => node >= FIRST_NODE && functions[node] === chosenFunction();
  showRelatives(
    "callers",
    (node) => (isChosen(node) && parents[node] > 0 ? functions[parents[node]] : -1),
    "None in this selection",
  );
  showRelatives(
    "callees",
    (node) => (isChosen(parents[node]) && !isChosen(node) ? functions[node] : -1),
    "No other function in this selection",
  );
}

export function startCalls() {
  if (profile.stacks.hasCallers) watch([...FIGURE_KEYS, "function"], showCalls);
  else byId("calls").remove();
}
