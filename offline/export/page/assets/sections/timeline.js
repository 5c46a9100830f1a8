// The timeline's lower chart: what each rank or thread was doing when. A drag over it makes the selection.

import { formatShare, sentences } from "model/format.js";
import { chosenLanes, describeLane, hasRanksAndThreads, laneKind, selecting } from "model/lanes.js";
import { rangeOf } from "model/lists.js";
import { isOffCpu, timeCube } from "model/measures.js";
import { clamp, greatest, sum, upTo } from "model/numbers.js";
import { profile } from "model/profile.js";
import { OWNER_KEYS, PART_KEYS, selectedOwners } from "model/selection.js";
import { FLAG, LEFT_OUT_FUNCTION, chosenTree, keyActivities, keyFlags } from "model/stacks.js";
import { amend, change, derived, state, watch } from "model/state.js";
import { isSelectedTime, startPhases } from "sections/phases.js";
import { Axis, describePeriod, timeAxis, timeLabels } from "widgets/axis.js";
import { bindReset, bindSelect } from "widgets/controls.js";
import { byId, fittedName, showLegend, showReadout } from "widgets/elements.js";
import { Grid } from "widgets/grid.js";
import { functionLink, laneLink } from "widgets/links.js";
import { SERIES_COUNT, seriesColours } from "widgets/series.js";
import { activityColour, blend, solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Band} Band */
/** @typedef {{classOfKey: Int32Array, colours: string[], labelOf: (at: number) => Node | string}} Colouring */

/** With more lanes than this, some go without a label. */
const ROOMY_LANES = 16;
const laneAxis = new Axis({ count: () => chosenLanes().length, zoomKey: "laneZoom" });

/** @type {(classOf: (key: number) => number) => Int32Array} */
const classified = (classOf) => keyFlags.map((flags, key) => (flags & FLAG.ofHelper ? -1 : classOf(key)));
const functionOfKey = derived(["frames"], () => classified((key) => chosenTree().functionOfKey[key]));

// Format 1 doesn't say why a thread was off the CPU.
const activityNames = [...profile.activities.map(({ name }) => name), "off-cpu"];
/** @type {Colouring} */
const byActivity = {
  classOfKey: classified((key) => keyActivities[key] || (isOffCpu(key) ? profile.activities.length : 0)),
  colours: [...profile.activities.map((_, id) => activityColour(id)), "off-cpu"],
  labelOf: (at) => activityNames[at],
};

/** @type {(lanes: Span) => number[]} */
const ownersIn = ({ first, end }) =>
  chosenLanes()
    .slice(first, end)
    .flatMap((lane) => lane.owners);

/** @type {(owners: number[], columns: Span, classOfKey: Int32Array, classes: number) => Float64Array} */
function secondsIn(owners, { first, end }, classOfKey, classes) {
  return timeCube.addByClass({ owners, first, end }, classOfKey, new Float64Array(classes));
}

/** @type {(lanes: Span, columns: Span, count: number) => number[]} */
function busiestIn(lanes, columns, count) {
  const seconds = secondsIn(ownersIn(lanes), columns, functionOfKey(), profile.functions.length);
  seconds[LEFT_OUT_FUNCTION] = 0;
  return greatest(seconds, count);
}

/** @type {() => Colouring} */
const colouring = derived(["colour", "frames", "lanes", "timeZoom", "laneZoom"], () => {
  if (state.colour !== "function") return byActivity;
  const coloured = busiestIn(laneAxis.shown(), timeAxis.shown(), SERIES_COUNT);
  return {
    classOfKey: functionOfKey().map((id) =>
      id < 0 ? id : coloured.includes(id) ? coloured.indexOf(id) : coloured.length,
    ),
    colours: seriesColours(coloured),
    labelOf: (at) => (at < coloured.length ? functionLink(coloured[at]) : "other functions"),
  };
});

/**
 * Stacks the colours from the bottom where there is room, and mixes them where there isn't.
 * @type {(context: CanvasRenderingContext2D, column: Band, row: Band, colours: string[], weights: Float64Array) => void}
 */
function paintCell(context, column, row, colours, weights) {
  // What the page's own filters leave out stays blank.
  const room = (profile.edges[column.end] - profile.edges[column.first]) * (row.end - row.first);
  const whole = Math.max(sum(weights), profile.command.filtersPlaces ? room : 0);
  const height = row.size > 12 ? row.size - 3 : row.size;
  if (sum(weights) <= 0) return;
  if (height < 8) {
    context.fillStyle = blend([...colours, "card"], [...weights, whole - sum(weights)]);
    return context.fillRect(column.from, row.from, column.size, height);
  }
  let below = 0;
  weights.forEach((weight, at) => {
    const [from, to] = [below, (below += weight)].map((edge) => Math.round((height * edge) / whole));
    if (to === from) return;
    context.fillStyle = solid(colours[at]);
    context.fillRect(column.from, row.from + height - to, column.size, to - from);
  });
}

/** @type {(context: CanvasRenderingContext2D, columns: Band[], rows: Band[]) => void} */
function paint(context, columns, rows) {
  const { classOfKey, colours, labelOf } = colouring();
  const all = new Float64Array(colours.length);
  for (const row of rows) {
    const owners = ownersIn(row);
    for (const column of columns) {
      const seconds = secondsIn(owners, column, classOfKey, colours.length);
      seconds.forEach((some, at) => (all[at] += some));
      paintCell(context, column, row, colours, seconds);
    }
  }
  const seen = colours.flatMap((_, at) => (all[at] > sum(all) / 2000 ? at : []));
  showLegend(
    byId("timeline-legend"),
    seen.map((at) => [labelOf(at), `var(--${colours[at]})`]),
  );
  const { clientWidth, clientHeight } = byId("timeline-cells");
  byId("timeline-axis").replaceChildren(...timeLabels(clientWidth));
  const lanes = chosenLanes();
  byId("timeline-lanes").replaceChildren(
    ...laneAxis.labels(clientHeight / 18, "top", (at) => laneLink(lanes[at], fittedName(lanes[at].name))),
  );
}

/** @type {(columns: Band, lanes: Band) => void} */
function read(columns, lanes) {
  const [first, last] = [lanes.first, lanes.end - 1].map((at) => chosenLanes()[at]);
  const seconds = secondsIn(ownersIn(lanes), columns, byActivity.classOfKey, activityNames.length);
  const shares = greatest(seconds, 4).map((at) => `${activityNames[at]} ${formatShare(seconds[at] / sum(seconds))}`);
  const busiest = busiestIn(lanes, columns, 1).map((id) => functionLink(id, `most in ${profile.functions[id].name}`));
  const subject = first === last ? laneLink(first, describeLane(first)) : `${first.name} to ${last.name}`;
  const nothing = first.first.isMissing ? "not measured" : "no samples";
  showReadout(byId("timeline-readout"), subject, [
    describePeriod(columns),
    ...shares,
    ...busiest,
    shares.length === 0 && nothing,
  ]);
}

/** @type {(columns: Span | undefined, lanes: Span | undefined) => void} */
function choose(columns, lanes) {
  const chosen = lanes && chosenLanes().slice(lanes.first, lanes.end);
  const movesOverLanes = chosen?.some(({ first }) => !first.isMissing) && (chosen.length > 1 || !columns);
  change({ ...(columns && { time: rangeOf(columns) }), ...(chosen && movesOverLanes && selecting(chosen)) });
}

/** @type {(lanes: Span) => boolean} */
function hasSelectedLane({ first, end }) {
  const [lanes, selected] = [chosenLanes(), selectedOwners()];
  for (let at = first; at < end; ++at) for (const owner of lanes[at].owners) if (selected[owner]) return true;
  return false;
}

/** A few ranks among thousands would be a line one pixel high. */
function zoomToFewLanes() {
  const selected = upTo(laneAxis.count()).filter((first) => hasSelectedLane({ first, end: first + 1 }));
  const size = (selected.at(-1) ?? 0) - selected[0] + 1;
  const { first, end } = laneAxis.shown();
  const isHardToSee = selected[0] < first || selected[0] + size > end || end - first > 4 * ROOMY_LANES;
  if (selected.length === laneAxis.count()) return amend({ laneZoom: "" });
  if (isHardToSee)
    amend(
      size <= ROOMY_LANES ? laneAxis.showing(selected[0] + (size - ROOMY_LANES) / 2, ROOMY_LANES) : { laneZoom: "" },
    );
}

function showStatus() {
  const lanes = laneAxis.count() > 1 ? `, or down to choose ${laneKind()}s` : "";
  const { edges, joinsSlices } = profile;
  byId("timeline-status").textContent = sentences(
    `Drag along it to choose a time${lanes}.`,
    joinsSlices &&
      edges.length > 2 &&
      `To fit the page, it goes in steps of up to ${Number(Math.max(...edges.slice(1).map((edge, at) => edge - edges[at])).toPrecision(3))} s.`,
  );
}

export function startTimeline() {
  startPhases();
  new Grid({
    id: "timeline-cells",
    axes: [timeAxis, laneAxis],
    keys: ["colour", "lanes", "frames"],
    height: () => clamp(laneAxis.count() * 32, 32, 300),
    paint,
    read,
    choose,
    click: (_, lanes) => choose(undefined, lanes),
    zoomedAxes: () => (laneAxis.shown().end - laneAxis.shown().first > ROOMY_LANES ? [timeAxis, laneAxis] : [timeAxis]),
    selection: { keys: PART_KEYS, isSelected: [isSelectedTime, hasSelectedLane] },
  });
  bindSelect("timeline-colour", "colour");
  bindSelect("lanes", "lanes", undefined, () => ({ laneZoom: "", heatZoom: "" }));
  byId("lanes").closest("label")?.toggleAttribute("hidden", !hasRanksAndThreads);
  bindReset("timeline-reset", ["timeZoom", "laneZoom"]);
  watch(["lanes"], showStatus);
  watch(OWNER_KEYS, (isReadersDoing) => isReadersDoing && zoomToFewLanes());
}
