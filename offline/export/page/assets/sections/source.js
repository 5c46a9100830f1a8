// The chosen function's source, with the costs of each line.

import { figures, selvesOf } from "model/figures.js";
import { formatAmount, formatFigure, formatShare, sentences, withUnit } from "model/format.js";
import { chosenFunction, fullNameOf, withRegions } from "model/functions.js";
import { eventsBeside } from "model/measures.js";
import { greatest, largest, sum } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, selectedPart } from "model/selection.js";
import { sumsByGroup } from "model/stacks.js";
import { amend, state, watch } from "model/state.js";
import { allWithin, barCell, byId, element, showReadout } from "widgets/elements.js";

const LINES_BEFORE = 6;
const LINES_AFTER = 3;

/** Groups the nodes of the chosen function by their lines. The first group has those that have none. */
function costedLines() {
  const { tree, nodeSelves, nodeTotals, totalsOf, measure } = figures();
  const functions = withRegions(chosenFunction());
  const places = [{ file: -1, line: 0 }];
  const groups = new Map([["-1:0", 0]]);
  const { all, outermost } = tree.grouped((node) => {
    if (!functions.has(tree.functions[node])) return -1;
    const place = { file: tree.files[node], line: tree.lines[node] };
    const key = `${place.file}:${place.line}`;
    if (!groups.has(key)) groups.set(key, places.push(place) - 1);
    return groups.get(key) ?? -1;
  });
  const others = eventsBeside(measure, selectedPart()).map((other) => ({
    ...other,
    selves: sumsByGroup(all, selvesOf(other, "node"), places.length),
  }));
  const selves = sumsByGroup(all, nodeSelves, places.length);
  const weights = sumsByGroup(outermost, nodeTotals, places.length).map((total, group) =>
    Math.max(total, selves[group]),
  );
  return {
    places,
    selves,
    weights,
    totals: totalsOf(outermost, places.length),
    others: others.filter((other) => sum(other.selves) > 0),
  };
}

/** @typedef {ReturnType<typeof costedLines>} CostedLines */

/** @type {(lines: CostedLines, file: number, hottest: number) => HTMLElement[]} */
function fileRows({ places, selves, totals, weights, others }, file, hottest) {
  const { unit } = figures().measure;
  const { title, text } = profile.sourceFiles[file];
  const groups = new Map(places.flatMap((place, group) => (place.file === file ? [[place.line, group]] : [])));
  const [first, last] = [Math.min(...groups.keys()) - LINES_BEFORE, Math.max(...groups.keys()) + LINES_AFTER];
  const texts = new Map(text.filter(([number]) => number >= first && number <= last));
  const numbers = [...new Set([...texts.keys(), ...groups.keys()])].sort((a, b) => a - b);
  /** @type {(unit: Unit, amount: number | undefined) => string} */
  const figure = (unit, amount) => (amount ? formatFigure(unit, amount) : "");
  const longestBar = largest(weights.subarray(1));
  const rows = numbers.map((number, at) => {
    const group = groups.get(number) ?? -1;
    const row = element(
      "tr",
      { onclick: () => amend({ line: `${number}` }) },
      ...(profile.stacks.hasCallers ? [barCell(figure(unit, totals[group]), totals[group] / longestBar)] : []),
      barCell(figure(unit, selves[group]), selves[group] / longestBar),
      ...others.map((other) => element("td", {}, figure(other.unit, other.selves[group]))),
      element("td", { className: "muted" }, `${number}`),
      element("td", { className: "text" }, texts.get(number) ?? ""),
    );
    row.dataset.line = `${number}`;
    row.classList.toggle("hottest", group === hottest);
    row.classList.toggle("after-gap", texts.size > 0 && number > numbers[at - 1] + 1);
    return row;
  });
  const heading = texts.size ? title : `${title} (the page doesn't hold its text)`;
  return [element("tr", { className: "file" }, element("td", { colSpan: rows[0].cells.length }, heading)), ...rows];
}

/** @param {number} id */
function showHeading(id) {
  const { measure, selves, totals, whole } = figures();
  /** @type {(word: string, amount: number) => string | false} */
  const part = (word, amount) =>
    amount >= 0 && whole > 0 && `${word} ${formatAmount(measure.unit, amount)} (${formatShare(amount / whole)})`;
  showReadout(byId("source-name"), fullNameOf(id), [
    profile.functions[id].module,
    part("total", totals[id]),
    part("self", selves[id]),
  ]);
}

/** @type {(id: number, lines: CostedLines) => string} */
function noteOn(id, { places, weights }) {
  const { tree, measure } = figures();
  if (!tree.hasFunction[id])
    return tree.frames === "own" ? "It is not your own code. Choose all frames to see it." : "";
  if (places.length === 1) {
    return profile.functions[id].frame === "marker"
      ? "This stands for no one function's code, and has no source. Its callers do."
      : "No source lines are known here. They need -g, or the library's debug symbols.";
  }
  if (sum(weights) === 0) return `It has no ${measure.label} in this selection.`;
  const reason =
    measure.cube.layerFor(selectedPart())?.trimmed && "To fit, the page keeps few lines for such a selection.";
  return weights[0] > sum(weights) / 100
    ? sentences(`${formatAmount(measure.unit, weights[0])} has no line.`, reason)
    : "";
}

function showListing() {
  const id = chosenFunction();
  const pane = byId("source-window");
  pane.hidden = true;
  byId("source-name").textContent = byId("source-note").textContent = "";
  if (id < 0) return;
  const lines = costedLines();
  const { measure } = figures();
  showHeading(id);
  byId("source-note").textContent = noteOn(id, lines);
  const ranked = greatest(lines.weights, Infinity).filter((group) => group > 0);
  const files = new Set(
    [...ranked.map((group) => lines.places[group]), ...lines.places.slice(1)].map(({ file }) => file),
  );
  const headings = [
    ...(profile.stacks.hasCallers ? [withUnit(measure.unit, measure.event?.estimated ? "total~" : "total")] : []),
    withUnit(measure.unit, "self"),
    ...lines.others.map(({ name, event, unit }) => withUnit(unit, event?.byDeltas ? `${name}*` : name)),
    "line",
    "",
  ];
  allWithin(pane, "thead tr")[0].replaceChildren(...headings.map((text) => element("th", {}, text)));
  allWithin(pane, "tbody")[0].replaceChildren(...[...files].flatMap((file) => fileRows(lines, file, ranked[0] ?? NaN)));
  pane.hidden = files.size === 0;
  markLine();
  scrollToRow(pane, ".chosen, .hottest");
}

/**
 * Brings a row to the middle, if it is out of sight. A chosen one is preferred.
 * @type {(pane: HTMLElement, selector: string) => void}
 */
export function scrollToRow(pane, selector) {
  const rows = allWithin(pane, selector);
  const row = rows.find((one) => one.matches(".chosen")) ?? rows[0];
  const place = row ? row.offsetTop - pane.scrollTop : 0;
  if (place < 40 || place > pane.clientHeight - 40) pane.scrollTop = (row?.offsetTop ?? 0) - pane.clientHeight / 2;
}

function markLine() {
  const rows = allWithin(byId("source-window"), "tbody tr");
  const chosen = rows.find((row) => row.dataset.line === state.line);
  for (const row of rows) row.classList.toggle("chosen", row === chosen);
  if (chosen) scrollToRow(byId("source-window"), ".chosen");
}

export function startSource() {
  watch([...FIGURE_KEYS, "function"], showListing);
  watch(["line"], markLine);
}
