// The heat map: each selected lane's total, and what it spent in each of the costliest functions.

import { figures } from "model/figures.js";
import { formatAmount, sentences } from "model/format.js";
import { choosing, chosenFunction } from "model/functions.js";
import { describeLane, laneKind, selecting } from "model/lanes.js";
import { cpu, elapsed } from "model/measures.js";
import { clamp, largest } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS } from "model/selection.js";
import { spread } from "model/spread.js";
import { change, derived, state, watch } from "model/state.js";
import { Axis } from "widgets/axis.js";
import { bindReset, bindSelect } from "widgets/controls.js";
import { allWithin, byId, element, fittedName, showReadout } from "widgets/elements.js";
import { Grid } from "widgets/grid.js";
import { functionLink, laneLink } from "widgets/links.js";
import { heatColour, solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Band} Band */
/** @typedef {{function: number, name: string, amounts: Float64Array, means: Float64Array}} Row By lane. */

const ROW_HEIGHT = 22;
const NARROWEST_LABELLED_CELL = 64;
/** @type {import("model/state.js").StateKey[]} */
const KEYS = [...FIGURE_KEYS, "lanes"];

/** Lanes are compared only within a step. */
function meansOfSteps(/** @type {Float64Array} */ amounts) {
  const { lanes } = spread();
  const means = new Float64Array(lanes.length);
  for (let first = 0, end = 0; first < lanes.length; first = end) {
    let [all, measured] = [0, 0];
    for (; end < lanes.length && lanes[end].first.step === lanes[first].first.step; ++end) {
      if (Number.isNaN(amounts[end])) continue;
      all += amounts[end];
      ++measured;
    }
    means.fill(all / (measured || 1), first, end);
  }
  return means;
}

const heat = derived(KEYS, () => {
  const { totals, working, heatFunctions, heatRows, lanes } = spread();
  const { measure } = figures();
  /** @type {(id: number, name: string, amounts: Float64Array) => Row} */
  const row = (id, name, amounts) => ({ function: id, name, amounts, means: meansOfSteps(amounts) });
  // All ranks of a step last about as long, so the slowest is the one that waits least.
  const waits =
    (measure === elapsed || measure === cpu) &&
    largest(working) > 0 &&
    working.some((amount, at) => amount < 0.99 * totals[at]);
  const sums = [row(-1, "total", totals), ...(waits ? [row(-1, "working", working)] : [])];
  const rows = [...sums, ...heatFunctions.map((id, at) => row(id, profile.functions[id].name, heatRows[at]))];
  // The floor keeps a balanced job pale, where its noise would otherwise fill the scale.
  const floor = 0.2 * largest(rows[sums.length]?.means ?? []) || 1;
  let [above, below] = [floor, floor];
  for (const { amounts, means } of rows.slice(sums.length)) {
    for (let lane = 0; lane < lanes.length; ++lane) {
      const excess = amounts[lane] - means[lane];
      if (excess > above) above = excess;
      if (-excess > below) below = -excess;
    }
  }
  const canCompare = lanes.some((lane, at) => at > 0 && lane.first.step === lanes[at - 1].first.step);
  return { rows, above, below, most: largest(totals) || 1, canCompare };
});

const showsAmounts = () => state.heatColour === "amount" || !heat().canCompare;

/**
 * Of the lanes that share a band, the one furthest above the mean, so that one slow rank among thousands is seen
 * however many are idle. With -1, the one furthest below.
 * @type {(row: Row, lanes: Span, sign?: number) => number}
 */
function extremeOf({ amounts, means }, { first, end }, sign = 1) {
  let found = first;
  for (let lane = first + 1; lane < end; ++lane) {
    const lead = sign * (amounts[lane] - means[lane] - (amounts[found] - means[found]));
    if (lead > 0 || Number.isNaN(amounts[found])) found = lane;
  }
  return found;
}

/**
 * The lane that the reader means. A row's largest can be hit from a band to either side, since it may be two pixels wide.
 * @type {(row: Row, band: Span) => number}
 */
function laneMeant(row, band) {
  const [largestLane, lanes] = [extremeOf(row, laneAxis.shown()), band.end - band.first];
  const isNear = lanes > 1 && largestLane >= band.first - lanes && largestLane < band.end + lanes;
  return isNear ? largestLane : extremeOf(row, band);
}

/** @type {(row: Row, lane: number) => string} */
function fillOf({ amounts, means }, lane) {
  if (Number.isNaN(amounts[lane])) return solid("card");
  const { above, below, most } = heat();
  const excess = amounts[lane] - means[lane];
  const strength = showsAmounts() ? amounts[lane] / most : clamp(excess / (excess > 0 ? above : below), -1, 1);
  return heatColour(strength);
}

/** @type {(context: CanvasRenderingContext2D, row: Row, bands: Band[], top: number) => void} */
function paintRow(context, row, bands, top) {
  const height = ROW_HEIGHT - 2;
  for (const band of bands) {
    const lane = extremeOf(row, band);
    const width = band.size > 8 ? band.size - 2 : band.size;
    const [fill, footFill] = [fillOf(row, lane), fillOf(row, extremeOf(row, band, -1))];
    context.fillStyle = fill;
    context.fillRect(band.from, top, width, height);
    if (footFill !== fill) {
      context.fillStyle = footFill;
      context.fillRect(band.from, top + height - 4, width, 4);
    }
    if (band.size < NARROWEST_LABELLED_CELL) continue;
    context.fillStyle = solid("text");
    const label = Number.isNaN(row.amounts[lane]) ? "–" : formatAmount(figures().measure.unit, row.amounts[lane]);
    context.fillText(label, band.from + width / 2, top + 14);
  }
  const slowest = extremeOf(row, laneAxis.shown());
  const band = bands.find(({ end }) => slowest < end);
  if (!band || band.size > 8 || !(row.amounts[slowest] - row.means[slowest] > heat().above / 4)) return;
  const middle = band.from + band.size / 2;
  context.fillStyle = solid("text");
  context.fill(new Path2D(`M${middle - 4} ${top}h8l-4 6z`));
}

const laneAxis = new Axis({ count: () => spread().lanes.length, zoomKey: "heatZoom" });

/** @param {boolean} lanesShareBands */
function showLabels(lanesShareBands) {
  const { rows, above, below, most } = heat();
  const { lanes, isCoarse, isOfWorkers } = spread();
  const { unit, label } = figures().measure;
  byId("heat-functions").replaceChildren(
    ...rows.map((row) =>
      element("div", {}, row.function < 0 ? element("b", {}, row.name) : functionLink(row.function)),
    ),
  );
  const room = Math.min(160, 14 + 7 * largest(lanes.slice(-20).map(({ name }) => name.length)));
  const labels = laneAxis.labels(byId("heat-cells").clientWidth / room, "left", (at) =>
    laneLink(lanes[at], fittedName(lanes[at].name)),
  );
  byId("heat-axis").replaceChildren(...labels);
  byId("heat-low").textContent = showsAmounts() ? "0" : `−${formatAmount(unit, below)}`;
  byId("heat-high").textContent = showsAmounts() ? formatAmount(unit, most) : `+${formatAmount(unit, above)}`;
  byId("heat-colour").closest("label")?.toggleAttribute("hidden", !heat().canCompare);
  byId("heat-ramp").classList.toggle("both-ways", !showsAmounts());
  byId("heat-status").textContent = sentences(
    rows[0].amounts.every(Number.isNaN)
      ? `The page has no ${label} for each ${laneKind()} here.`
      : `Self ${label} of each selected ${laneKind()}${isOfWorkers ? " that works" : ""}.`,
    lanesShareBands &&
      `Where ${laneKind()}s share a cell it shows the largest, with the least along its foot. ▾ marks one that stands out.`,
    isCoarse && `To fit the page, a ${laneKind()}'s smallest stacks are in its total only.`,
  );
  markChosen();
}

function markChosen() {
  allWithin(byId("heat-functions"), "div").forEach((label, at) =>
    label.classList.toggle("chosen", heat().rows[at].function === chosenFunction()),
  );
}

/** @type {(lanes: Span, rows: Span) => void} */
function read(lanes, { first }) {
  const row = heat().rows[first];
  const at = laneMeant(row, lanes);
  const [lane, amount, mean] = [spread().lanes[at], row.amounts[at], row.means[at]];
  const { unit } = figures().measure;
  const whose = spread().isOneStep ? "the" : "its step's";
  const isLeftOut = amount === 0 && spread().isCoarse;
  showReadout(byId("heat-readout"), row.function < 0 ? row.name : functionLink(row.function, row.name), [
    laneLink(lane, describeLane(lane)),
    Number.isNaN(amount) ? "not measured" : isLeftOut ? "none, or too little for the page" : formatAmount(unit, amount),
    heat().canCompare &&
      !isLeftOut &&
      amount >= 0 &&
      mean > 0 &&
      `${(amount / mean).toFixed(2)} times ${whose} mean of ${formatAmount(unit, mean)}`,
  ]);
}

/** @type {(lanes: Span, more?: Partial<import("model/state.js").State>) => void} */
function choose({ first, end }, more) {
  const lanes = spread().lanes.slice(first, end);
  if (lanes.some((lane) => !lane.first.isMissing)) change({ ...selecting(lanes), ...more });
}

export function startHeatMap() {
  new Grid({
    id: "heat-cells",
    axes: [laneAxis, new Axis({ count: () => heat().rows.length })],
    keys: [...KEYS, "heatColour"],
    height: () => heat().rows.length * ROW_HEIGHT,
    paint: (context, bands) => {
      heat().rows.forEach((row, at) => paintRow(context, row, bands, at * ROW_HEIGHT));
      showLabels(bands.some(({ first, end }) => end > first + 1));
      const telling = heat().rows.findLastIndex((row) => row.function < 0);
      if (bands.length > 0) read(laneAxis.shown(), { first: telling, end: telling + 1 });
    },
    read,
    choose: (lanes) => lanes && choose(lanes),
    click: (lanes, { first }) => {
      const row = heat().rows[first];
      const lane = laneMeant(row, lanes);
      choose({ first: lane, end: lane + 1 }, row.function < 0 ? {} : choosing(row.function));
    },
  });
  bindSelect("heat-colour", "heatColour");
  bindReset("heat-reset", ["heatZoom"]);
  watch(["function"], markChosen);
}
