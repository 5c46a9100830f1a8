// How the chosen measure's self figures vary over the selected lanes.

import { figures } from "model/figures.js";
import { chosenLanes } from "model/lanes.js";
import { isWaiting, visitMeasure } from "model/measures.js";
import { greatest } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, selectedOwners, selectedPart } from "model/selection.js";
import { keyActivities } from "model/stacks.js";
import { derived, state } from "model/state.js";

/** @typedef {import("model/lanes.js").Lane} Lane */

const HEAT_FUNCTIONS = 16;
const workingKeys = keyActivities.map((id, key) => (profile.activities[id].works && !isWaiting(key) ? 1 : 0));

/** A thread that only starts the others would be every function's least. */
function comparedLanes() {
  const selected = selectedOwners();
  /** @param {number} owner */
  const isSelected = (owner) => selected[owner];
  const lanes = chosenLanes()
    .filter(({ owners }) => owners.some(isSelected))
    .map((lane) => (lane.owners.every(isSelected) ? lane : { ...lane, owners: lane.owners.filter(isSelected) }));
  const workers = lanes.filter(({ isRank, first }) => isRank || first.thread?.worker);
  const compared = state.threads || workers.length < 2 ? lanes : workers;
  return { lanes: compared, isOfWorkers: compared.length < lanes.length };
}

export const spread = derived([...FIGURE_KEYS, "lanes"], () => {
  const { measure, tree, selves } = figures();
  const { first, end, helpers } = selectedPart();
  const { lanes, isOfWorkers } = comparedLanes();
  const unmeasured = new Set(measure.event?.unmeasured);
  const heatFunctions = greatest(selves, HEAT_FUNCTIONS);
  /** By lane, and NaN where it was not measured. */
  const newRow = () => new Float64Array(lanes.length).fill(NaN);
  const [totals, working, heatRows] = [newRow(), newRow(), heatFunctions.map(newRow)];

  const count = profile.functions.length;
  const [amounts, sums, least, most] = [0, 0, Infinity, 0].map((start) => new Float64Array(count).fill(start));
  const [bearers, mostOn, lastSeenOn] = [0, 0, -1].map((start) => new Int32Array(count).fill(start));
  /** @type {number[]} */
  const seen = [];
  let at = 0;
  /** @type {Visit} */
  const add = (key, amount) => {
    const id = tree.functionOfKey[key];
    if (lastSeenOn[id] !== at) seen.push(id);
    lastSeenOn[id] = at;
    amounts[id] += amount;
    totals[at] += amount;
    if (workingKeys[key]) working[at] += amount;
  };
  let measured = 0;
  for (; at < lanes.length; ++at) {
    const part = { owners: lanes[at].owners, first, end, helpers };
    if (lanes[at].first.isMissing || part.owners.every((owner) => unmeasured.has(owner)) || !measure.cube.has(part))
      continue;
    ++measured;
    totals[at] = working[at] = 0;
    visitMeasure(measure, part, tree.frames, add);
    for (let row = 0; row < heatRows.length; ++row) heatRows[row][at] = amounts[heatFunctions[row]];
    for (const id of seen) {
      ++bearers[id];
      sums[id] += amounts[id];
      least[id] = Math.min(least[id], amounts[id]);
      if (amounts[id] > most[id]) [most[id], mostOn[id]] = [amounts[id], at];
      amounts[id] = 0;
    }
    seen.length = 0;
  }
  const layer = measure.cube.layerFor({ owners: [], first, end });
  return {
    lanes,
    totals,
    working,
    heatFunctions,
    heatRows,
    /** Whether some selected threads are left out, since they hardly work. */
    isOfWorkers,
    /** Whether a lane's small stacks may be left out. */
    isCoarse: Boolean(layer?.trimmed || layer?.rounded),
    /** Lanes are compared only within a step. */
    isOneStep: measured > 1 && lanes.every((lane) => lane.first.step === lanes[0].first.step),
    /** @param {number} id */
    of: (id) => ({
      least: bearers[id] < measured ? 0 : least[id],
      mean: sums[id] / measured,
      most: most[id],
      lane: lanes[mostOn[id]],
    }),
  };
});
