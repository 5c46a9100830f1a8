// The timeline's upper chart: which functions the selected ranks and threads ran when.

import { formatAmount, formatShare } from "model/format.js";
import { choosing } from "model/functions.js";
import { rangeOf } from "model/lists.js";
import { chosenMeasure, elapsed, visitMeasure } from "model/measures.js";
import { greatest, largest, sum } from "model/numbers.js";
import { profile } from "model/profile.js";
import { OWNER_KEYS, selectedPart } from "model/selection.js";
import { LEFT_OUT_FUNCTION, chosenTree } from "model/stacks.js";
import { change } from "model/state.js";
import { Axis, describePeriod, timeAxis } from "widgets/axis.js";
import { byId, showLegend, showReadout } from "widgets/elements.js";
import { Grid } from "widgets/grid.js";
import { functionLink } from "widgets/links.js";
import { SERIES_COUNT, seriesColours } from "widgets/series.js";
import { solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Band} Band */

/** @type {(columns: Span) => boolean} */
export const isSelectedTime = ({ first, end }) => first < selectedPart().end && end > selectedPart().first;

/** @type {(columns: Span) => Map<number, number>} */
function selvesIn({ first, end }) {
  const tree = chosenTree();
  const byFunction = new Float64Array(profile.functions.length);
  /** @type {number[]} */
  const seen = [];
  visitMeasure(chosenMeasure(), { ...selectedPart(), first, end }, tree.frames, (key, amount) => {
    const id = tree.functionOfKey[key];
    if (byFunction[id] === 0) seen.push(id);
    byFunction[id] += amount;
  });
  return new Map(seen.map((id) => [id, byFunction[id]]));
}

/** A function that fills a short phase says more than one that is a little of everything. */
function mostTelling(/** @type {Band[]} */ bands, /** @type {Map<number, number>[]} */ selves) {
  const merits = new Float64Array(profile.functions.length);
  selves.forEach((amounts, at) => {
    const whole = sum([...amounts.values()]);
    for (const [id, amount] of amounts) merits[id] += bands[at].size * (amount / whole) ** 2 || 0;
  });
  merits[LEFT_OUT_FUNCTION] = 0;
  return greatest(merits, SERIES_COUNT);
}

/** @type {(context: CanvasRenderingContext2D, bands: Band[], rows: Band[]) => void} */
function paint(context, bands, [{ size: height }]) {
  const measure = chosenMeasure();
  const selves = bands.map(selvesIn);
  const coloured = mostTelling(bands, selves);
  const colours = seriesColours(coloured);
  const stacks = selves.map((amounts, at) => {
    const seconds = measure.event?.isLevel ? 1 : profile.edges[bands[at].end] - profile.edges[bands[at].first];
    const named = coloured.map((id) => amounts.get(id) ?? 0);
    return [...named, Math.max(sum([...amounts.values()]) - sum(named), 0)].map((amount) => amount / seconds);
  });
  // The time that no sample saw is put at a thread's end, where it would dwarf all the rest.
  const heights = stacks.map(sum).sort((a, b) => a - b);
  const top = Math.min(
    largest(heights),
    measure.event ? Infinity : 1.3 * heights[Math.floor(0.9 * (heights.length - 1))] || Infinity,
  );
  stacks.forEach((rates, at) => {
    // Threads' elapsed time differs from one column to the next mostly by the chance of sampling.
    const scale =
      height / (measure === elapsed && !profile.command.filtersPlaces ? sum(rates) : Math.max(top, sum(rates)));
    let below = 0;
    rates.forEach((rate, index) => {
      const [from, to] = [below, (below += rate)].map((edge) => Math.round(edge * scale));
      context.fillStyle = solid(colours[index]);
      context.fillRect(bands[at].from, height - to, bands[at].size, to - from);
    });
  });
  const hasOthers = stacks.some((rates) => (rates.at(-1) ?? 0) > 1e-6 * top);
  const labels = [...coloured.map((id) => functionLink(id)), ...(hasOthers ? ["other functions"] : [])];
  showLegend(
    byId("phase-legend"),
    labels.map((label, at) => [label, `var(--${colours[at]})`]),
  );
  byId("phase-label").textContent = `${measure.label} by function`;
}

/** @type {(columns: Span) => [id: number, amount: number][]} */
const rankedIn = (columns) => [...selvesIn(columns)].sort((a, b) => b[1] - a[1]);

/** @param {Span} columns */
function read(columns) {
  const ranked = rankedIn(columns);
  const whole = sum(ranked.map(([, amount]) => amount));
  const shares = ranked.slice(0, 4).flatMap(([id, amount]) => {
    const label = `${profile.functions[id].name} ${formatShare(amount / whole)}`;
    return amount > whole / 100 ? functionLink(id, label) : [];
  });
  showReadout(byId("timeline-readout"), describePeriod(columns), [
    formatAmount(chosenMeasure().unit, whole),
    ...shares,
  ]);
}

export function startPhases() {
  new Grid({
    id: "phase-cells",
    axes: [timeAxis, new Axis({ count: () => 1 })],
    keys: [...OWNER_KEYS, "measure", "frames"],
    paint,
    read,
    choose: (columns) => columns && change({ time: rangeOf(columns) }),
    click: (columns) =>
      rankedIn(columns)
        .slice(0, 1)
        .forEach(([id]) => change(choosing(id))),
    selection: { keys: ["time"], isSelected: [isSelectedTime] },
  });
}
