"use strict";
// Lanes are the ranks of a job, or else its threads. The heat map and the timeline show one range of them.

const laneCount = profile.lanes.names.length;
const allLanes = { first: 0, end: laneCount };
const laneRange = new Choice(allLanes);

/** By lane: the index of its step among those on the page. Lanes are compared only within a step. */
const stepOfLane = profile.lanes.stepStarts.flatMap((first, step, starts) =>
  Array.from({ length: (starts[step + 1] ?? laneCount) - first }, () => step),
);

/** @type {(lane: number) => string} */
function describeLane(lane) {
  const host = profile.lanes.hosts[lane];
  return profile.lanes.names[lane] + (host ? ` on ${host}` : "");
}

/** @param {string} hint How to zoom. */
function describeLaneRange(hint) {
  const { first, end } = laneRange.value;
  const { names, leftOut } = profile.lanes;
  if (end - first < laneCount) return `Showing ${names[first]} to ${names[end - 1]}.`;
  const rest = leftOut ? `Left out: ${counted(leftOut, "other thread")}.` : "";
  return laneCount > 8 ? `${hint} ${rest}` : rest;
}

/**
 * Shows `count` lanes from `first` on, as nearly as there are any.
 * @type {(first: number, count: number) => void}
 */
function showLanes(first, count) {
  const size = clamp(Math.round(count), 1, laneCount);
  const start = clamp(Math.round(first), 0, laneCount - size);
  laneRange.set({ first: start, end: start + size });
}

/**
 * Splits the shown lanes into at most `limit` bands of neighbours, as [first, end] pairs.
 * @type {(limit: number) => number[][]}
 */
function laneBands(limit) {
  const { first, end } = laneRange.value;
  const count = Math.max(1, Math.min(end - first, Math.floor(limit)));
  /** @type {(band: number) => number} */
  const edge = (band) => first + Math.floor((band * (end - first)) / count);
  return Array.from({ length: count }, (_, band) => [edge(band), edge(band + 1)]);
}

/**
 * The least of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
 * @type {(least: number) => number}
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * At most `limit` labels for the shown lanes, placed along the CSS property `side`.
 * @type {(limit: number, side: string) => HTMLElement[]}
 */
function laneLabels(limit, side) {
  const { first, end } = laneRange.value;
  const step = roundStep(Math.max(1, (end - first) / Math.max(limit, 1)));
  const labels = [];
  for (let lane = Math.ceil(first / step) * step; lane < end; lane += step) {
    const label = element("span", { title: describeLane(lane) }, profile.lanes.names[lane]);
    labels.push(styled(label, { [side]: `${(100 * (lane - first + 0.5)) / (end - first)}%` }));
  }
  return labels;
}

function startLanes() {
  for (const button of /** @type {HTMLButtonElement[]} */ (allWithin(document, ".lanes-reset"))) {
    button.disabled = true;
    button.addEventListener("click", () => laneRange.set(allLanes));
    laneRange.onChange(() => (button.disabled = laneRange.value.end - laneRange.value.first === laneCount));
  }
}
