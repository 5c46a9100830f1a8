// The selection that shows what a finding is about.

import { choosing, functionNamed, withRegions } from "model/functions.js";
import { chosenLanes, selecting } from "model/lanes.js";
import { rangeOf } from "model/lists.js";
import { elapsed, measureNamed, visitMeasure } from "model/measures.js";
import { largest, numberList, sum, upTo } from "model/numbers.js";
import { canChooseThreads, numberOfThread, owners, steps } from "model/owners.js";
import { columnCount, profile } from "model/profile.js";
import { EVERYTHING, selectionWith } from "model/selection.js";
import { trees } from "model/stacks.js";

/** @typedef {Partial<import("model/state.js").State>} Changes */

/** @type {(finding: Finding) => Changes} */
function namedOwners({ step, ranks, threads }) {
  const inStep = owners.filter((owner) => step === null || owner.step === step);
  const [rankSet, threadSet] = [new Set(ranks), new Set(threads)];
  const named = inStep.filter(
    ({ thread, rank }) => threadSet.has(thread?.id ?? -1) && (rank === null || rankSet.has(rank)),
  );
  const namesSomeThreads = canChooseThreads && inStep.some(({ thread }) => thread?.worker && !threadSet.has(thread.id));
  return {
    step: steps.length > 1 && step !== null ? `${step}` : "",
    ranks: inStep.some(({ rank }) => rank !== null && !rankSet.has(rank)) ? numberList(ranks) : "",
    threads: namesSomeThreads ? numberList(named.flatMap((owner) => numberOfThread(owner) ?? [])) : "",
  };
}

/**
 * The columns that hold all but a trace of the amounts, if that is clearly less than the whole run.
 * @type {(amounts: number[]) => string}
 */
function busyRange(amounts) {
  const trace = sum(amounts) / 100;
  let [first, end] = [0, columnCount];
  for (let before = amounts[first]; before < trace; before += amounts[first]) ++first;
  for (let after = amounts[end - 1]; after < trace; after += amounts[end - 1]) --end;
  const { edges } = profile;
  return edges[end] - edges[first] < 0.7 * (edges[columnCount] - edges[0]) ? rangeOf({ first, end }) : "";
}

/** @type {(finding: Finding) => Changes} */
export function showing(finding) {
  const measure = finding.measures.map(measureNamed).find(Boolean) ?? elapsed;
  /** @type {Changes} */
  const changes = {
    ...EVERYTHING,
    ...namedOwners(finding),
    measure: measure.name,
    function: "",
    line: "",
    search: "",
    frame: "",
  };
  const id = functionNamed(finding.function);
  if (id >= 0) Object.assign(changes, choosing(id, finding.line));
  if (finding.since > 0) {
    const first = profile.edges.slice(0, -1).findLastIndex((edge) => edge <= finding.since);
    return { ...changes, time: rangeOf({ first: Math.max(first, 0), end: columnCount }) };
  }
  if (id < 0 || measure.event) return changes;

  const tree = trees.all();
  const functions = withRegions(id);
  const under = tree.under((other) => functions.has(other));
  /** @param {Part} part */
  const amountIn = (part) => {
    let all = 0;
    visitMeasure(measure, part, "callers", (key, amount) => (all += under[tree.nodeOfKey[key]] * amount));
    return all;
  };
  if (finding.ranks.length + finding.threads.length === 0) {
    const lanes = chosenLanes();
    const amounts = lanes.map(({ owners }) => amountIn({ owners, first: 0, end: columnCount }));
    const notable = largest(amounts) / 10;
    const bearers = lanes.filter((_, at) => amounts[at] > notable);
    if (bearers.length > 0 && bearers.length <= lanes.length / 2) Object.assign(changes, selecting(bearers));
  }
  const { part } = selectionWith(changes);
  return {
    ...changes,
    time: busyRange(upTo(columnCount).map((first) => amountIn({ ...part, first, end: first + 1 }))),
  };
}
