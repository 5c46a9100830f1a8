// The colours of functions in the timeline.

import { timeCube } from "model/measures.js";
import { greatest } from "model/numbers.js";
import { profile } from "model/profile.js";
import { wholePart } from "model/selection.js";
import { FLAG, chosenTree, keyFlags } from "model/stacks.js";
import { derived } from "model/state.js";

/** The theme has this many. */
export const SERIES_COUNT = 9;

const costliestOfAll = derived(["frames"], () => {
  const functionOfKey = chosenTree().functionOfKey.map((id, key) => (keyFlags[key] & FLAG.ofHelper ? -1 : id));
  return greatest(
    timeCube.addByClass(wholePart, functionOfKey, new Float64Array(profile.functions.length)),
    SERIES_COUNT,
  );
});

/**
 * One for each function, and one for all others. The page's costliest keep theirs in every selection.
 * @type {(functions: number[]) => string[]}
 */
export function seriesColours(functions) {
  const kept = functions.map((id) => costliestOfAll().indexOf(id));
  const free = Array.from({ length: SERIES_COUNT }, (_, at) => at).filter((at) => !kept.includes(at));
  return [...kept.map((at) => `series-${at >= 0 ? at : free.pop()}`), "series-other"];
}
