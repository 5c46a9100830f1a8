// The table of functions.

import { figures, selvesOf } from "model/figures.js";
import { counted, formatCount, sentences } from "model/format.js";
import { choosing, chosenFunction, matches } from "model/functions.js";
import { laneKind } from "model/lanes.js";
import { elapsed, cpu, eventMeasures, eventsBeside, offCpu } from "model/measures.js";
import { greatest, sum, upTo } from "model/numbers.js";
import { numberOfThread } from "model/owners.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, isAllSelected, selectedPart } from "model/selection.js";
import { spread } from "model/spread.js";
import { trees } from "model/stacks.js";
import { amend, change, derived, watch } from "model/state.js";
import { figureColumn, shareColumn, textColumn } from "widgets/columns.js";
import { byId, styled } from "widgets/elements.js";
import { functionLink, goTo, laneLink, link } from "widgets/links.js";
import { Table } from "widgets/table.js";

/** @typedef {import("widgets/table.js").Column} Column */

const { functions } = profile;

/** "blas 46%, fft 34%" */
function kindsLabel(/** @type {Float64Array} */ amounts) {
  const [names, whole] = [profile.stacks.kindNames, sum(amounts)];
  const kinds = greatest(amounts, 2).filter((kind) => amounts[kind] >= 0.1 * whole);
  if (amounts[kinds[0]] >= 0.995 * whole) return names[kinds[0]];
  return kinds.map((kind) => `${names[kind]} ${Math.round((100 * amounts[kind]) / whole)}%`).join(", ");
}

/** @returns {Column[]} */
function spreadColumns() {
  const { of, isOneStep, isCoarse } = spread();
  if (!isOneStep) return [];
  const { unit } = figures().measure;
  const kind = laneKind();
  /** @param {number} id */
  const slowest = (id) => (of(id).most > of(id).least ? of(id).lane : undefined);
  /** @param {number} id */
  const number = (id) => {
    const lane = slowest(id);
    return (lane && (lane.isRank ? lane.first.rank : numberOfThread(lane.first))) ?? NaN;
  };
  /** @param {number} id */
  const cell = (id) => {
    const lane = slowest(id);
    return lane ? Object.assign(laneLink(lane, `${number(id) || 0}`), { title: lane.name }) : "";
  };
  // A lane whose cell was left out would pass for one that has none of the function.
  const least = isCoarse ? [] : [figureColumn("min", `${kind} min`, unit, (id) => of(id).least)];
  return [
    ...least,
    figureColumn("max", `${kind} max`, unit, (id) => of(id).most || (isCoarse ? NaN : 0)),
    { id: "max-on", heading: "max on", value: number, cell },
  ];
}

/** @returns {Column[]} */
function otherMeasureColumns() {
  const { measure, whole, tree } = figures();
  const columns = [];
  const asleep = measure === elapsed || measure === cpu ? selvesOf(offCpu, "function") : [];
  if (sum(asleep) > 0.05 * whole) columns.push(figureColumn("off-cpu", "off-CPU", "seconds", (id) => asleep[id]));
  for (const other of [...(measure.event ? [cpu] : []), ...eventsBeside(measure, selectedPart())]) {
    const selves = selvesOf(other, "function");
    const heading = other.event ? other.name + (other.event.byDeltas ? "*" : "") : "CPU";
    // Most counts can't be had for the time before sampling began.
    const value = (/** @type {number} */ id) => selves[id] || (functions[id].name === "[start-up]" ? NaN : 0);
    columns.push(figureColumn(`of-${other.name}`, heading, other.unit, value));
  }
  for (const { heading, cells } of isAllSelected() && (measure === cpu || measure === elapsed)
    ? profile.derived[tree.frames]
    : []) {
    const byFunction = new Map(cells.map((cell) => [cell[0], cell]));
    columns.push({
      id: heading,
      heading,
      value: (/** @type {number} */ id) => byFunction.get(id)?.[1] ?? NaN,
      cell: (/** @type {number} */ id) => byFunction.get(id)?.[2] ?? "",
    });
  }
  return columns;
}

const contents = derived([...FIGURE_KEYS, "lanes"], () => {
  const { measure, tree, whole, selves, totals, leastTotals, marginOf, kindsOf } = figures();
  const total = measure.event?.estimated ? "total~" : "total";
  /** @param {number} id */
  const margin = (id) => marginOf(id) / whole;
  /** @type {Column[]} */
  const columns = [
    { ...textColumn("function", (id) => functions[id].name), cell: functionLink },
    figureColumn("self", "self", measure.unit, (id) => selves[id]),
    shareColumn("share", "self", (id) => selves[id] / whole),
    {
      id: "margin",
      heading: "±",
      title: "The distance to the farther end of the 95% interval",
      value: margin,
      cell: (id) => `±${(100 * margin(id)).toFixed(1)}`,
    },
    ...(profile.stacks.hasCallers
      ? [
          figureColumn("total", total, measure.unit, (id) => totals[id]),
          shareColumn("total-share", total, (id) => totals[id] / whole),
        ]
      : []),
    ...spreadColumns(),
    ...otherMeasureColumns(),
    ...(tree.frames === "own" ? [textColumn("kind", (id) => kindsLabel(kindsOf(id)))] : []),
    textColumn("module", (id) => functions[id].module),
  ];
  const rows = upTo(functions.length).filter((id) => selves[id] > 0 || leastTotals[id] > 0);
  return { columns, rows: rows.sort((a, b) => selves[b] - selves[a] || leastTotals[b] - leastTotals[a]) };
});

/** @type {(shown: number, all: number) => void} */
function showStatus(shown, all) {
  const { measure, tree } = figures();
  const found = matches();
  const count = `${found ? `${formatCount(shown)} of ` : ""}${counted(all, "function")}.`;
  const base = `Shares are of the selected ${measure.label}.`;
  byId("table-status").replaceChildren(
    sentences(count, base, tree.frames === "own" && "Libraries count under your functions."),
  );
  const isHidden =
    tree.frames === "own" && found?.some((match, id) => match && !tree.hasFunction[id] && trees.all().hasFunction[id]);
  if (isHidden)
    byId("table-status").append(
      " ",
      link("More match among all frames.", () => ({ frames: "all", frame: "" })),
    );
  byId("table-notes").textContent = sentences(
    measure.event?.estimated && "~ Estimated: a function's count is shared among its callers as its time is.",
    eventMeasures.some(({ event }) => event?.byDeltas && event.inTable) &&
      "* Placed by timer samples: right only for functions that outlast a period.",
    spread().isOneStep &&
      spread().isOfWorkers &&
      `The thread columns cover only the ${spread().lanes.length} threads that work.`,
    measure.event?.isLevel && "A level is taken at the moment when it was highest in one process.",
  );
}

export function startFunctions() {
  const table = new Table("table", "sort", {
    choose: (id, byKey) => (byKey ? amend : change)(choosing(id)),
    open: (id) => goTo("source", choosing(id)),
  });
  watch([...FIGURE_KEYS, "lanes", "search"], () => {
    const { columns, rows } = contents();
    const found = matches();
    const shown = found ? rows.filter((id) => found[id]) : rows;
    // A search leaves the height alone, so that nothing moves while the reader types.
    styled(byId("table"), { "--rows": `${rows.length}` });
    table.show(columns, shown);
    showStatus(shown.length, rows.length);
  });
  watch([...FIGURE_KEYS, "function"], () => table.mark(chosenFunction()));
}
