// The part of the run that the state selects.

import { BadInput, columnsIn, rankTest, threadTest, tidyThreadList } from "model/lists.js";
import { numberList } from "model/numbers.js";
import { canChooseThreads, owners, steps } from "model/owners.js";
import { columnCount } from "model/profile.js";
import { derived, state } from "model/state.js";

/** @typedef {import("model/state.js").State} State */
/** @typedef {import("model/owners.js").Owner} Owner */

/** @type {import("model/state.js").StateKey[]} */
export const OWNER_KEYS = ["step", "ranks", "threads"];
/** @type {import("model/state.js").StateKey[]} */
export const PART_KEYS = [...OWNER_KEYS, "time"];
/** @type {import("model/state.js").StateKey[]} Those that any figure depends on. */
export const FIGURE_KEYS = [...PART_KEYS, "measure", "frames"];

export const EVERYTHING = { step: "", ranks: "", threads: "", time: "", heatZoom: "" };

/** @type {(chosen: Owner[]) => number[] | undefined} */
function wholeGroupsOf(chosen) {
  const groups = new Set(chosen.map(({ group }) => group));
  return owners.filter(({ group }) => groups.has(group)).length === chosen.length ? [...groups] : undefined;
}

/** @type {(wanted: State) => Owner[]} */
function ownersIn({ step, ranks, threads }) {
  let chosen = owners;
  if (step) {
    chosen = chosen.filter((owner) => `${owner.step}` === step);
    if (chosen.length === 0)
      throw new BadInput(`There is no step ${step}. The steps are ${numberList(steps) || "none"}.`);
  }
  if (ranks) {
    const known = chosen.flatMap(({ rank, isMissing }) => (isMissing ? [] : (rank ?? [])));
    chosen = chosen.filter(rankTest(ranks));
    if (chosen.every(({ isMissing }) => isMissing))
      throw new BadInput(`The page has no such rank. It has ${numberList(known).slice(0, 100) || "none"}.`);
  }
  if (threads) {
    if (!canChooseThreads && owners.length > 1)
      throw new BadInput("This job is too large for the page to hold its threads.");
    chosen = chosen.filter(threadTest(tidyThreadList(threads)));
    if (chosen.length === 0) throw new BadInput("There is no such thread. Give OpenMP numbers, ids, names or main.");
  }
  return chosen;
}

/** @type {(wanted: State) => Part} */
function partOf(wanted) {
  const chosen = ownersIn(wanted);
  return {
    owners: chosen.map(({ index }) => index),
    groups: wholeGroupsOf(chosen),
    helpers: Boolean(wanted.threads),
    ...(wanted.time ? columnsIn(wanted.time) : { first: 0, end: columnCount }),
  };
}

/**
 * What the state would select with these changes. Where that is nothing, `problem` says why, and the part is the whole.
 * @type {(changes: Partial<State>) => {part: Part, problem: string}}
 */
export function selectionWith(changes) {
  try {
    return { part: partOf({ ...state, ...changes }), problem: "" };
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    return { part: partOf({ ...state, ...EVERYTHING }), problem: error.message };
  }
}

export const selection = derived(PART_KEYS, () => selectionWith({}));
export const selectedPart = () => selection().part;
export const wholePart = selectionWith(EVERYTHING).part;
export const isAllSelected = () => PART_KEYS.every((key) => !state[key]) || Boolean(selection().problem);

/** By owner: 1 if it is selected. */
export const selectedOwners = derived(OWNER_KEYS, () => {
  const marks = new Uint8Array(owners.length);
  for (const owner of selectedPart().owners) marks[owner] = 1;
  return marks;
});
