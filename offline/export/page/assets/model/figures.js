// The chosen measure's figures in the selection, by node and by function.

import { marginOf } from "model/interval.js";
import { chosenMeasure, timeCube, visitMeasure } from "model/measures.js";
import { sum } from "model/numbers.js";
import { owners } from "model/owners.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, PART_KEYS, selectedPart } from "model/selection.js";
import { FLAG, chosenTree, keyCount, keyFlags, keyKinds, sumsByGroup } from "model/stacks.js";
import { derived } from "model/state.js";

/** @typedef {import("model/measures.js").Measure} Measure */
/** @typedef {import("model/stacks.js").Tree} Tree */

const functionCount = profile.functions.length;
const timeByKey = derived(PART_KEYS, () => timeCube.tallies(selectedPart(), keyCount));

/** @type {(measure: Measure, needs: Frames | "callers") => Record<"amounts" | "squares" | "guesses", Float64Array>} */
function sumsByKey(measure, needs) {
  const guesses = new Float64Array(keyCount);
  const kept = measure.kept(selectedPart().helpers);
  if (kept && !measure.event) {
    const { amounts, squares } = timeByKey();
    return {
      amounts: amounts.map((one, key) => one * kept[key]),
      squares: squares.map((one, key) => one * kept[key]),
      guesses,
    };
  }
  const amounts = new Float64Array(keyCount);
  const squares = new Float64Array(keyCount);
  visitMeasure(measure, selectedPart(), needs, (key, amount, square, guessed) => {
    amounts[key] += amount;
    squares[key] += square;
    guesses[key] += guessed ?? (keyFlags[key] & FLAG.guessed ? amount : 0);
  });
  return { amounts, squares, guesses };
}

/**
 * Any measure's self amounts in the selection.
 * @type {(measure: Measure, by: "function" | "node") => Float64Array}
 */
export function selvesOf(measure, by) {
  const tree = chosenTree();
  const { amounts } = sumsByKey(measure, tree.frames);
  if (by === "node") return sumsByGroup(tree.nodeOfKey, amounts, tree.size);
  return sumsByGroup(tree.functionOfKey, amounts, functionCount);
}

/** @param {Measure} measure */
function doubtsIn(measure) {
  const part = selectedPart();
  const sums = { doubtful: 0, coarse: 0, ticks: 0, queued: 0, signals: 0 };
  for (const owner of measure.event ? [] : part.owners) {
    const { doubts } = owners[owner];
    if (!doubts) continue;
    let sampled = 0;
    visitMeasure(measure, { ...part, owners: [owner], groups: undefined }, "all", (key, amount) => {
      if (keyFlags[key] & FLAG.sampled) sampled += amount;
    });
    sums.doubtful += doubts[0] * sampled;
    sums.coarse += doubts[1] * sampled;
    sums.ticks += doubts[2] * sampled;
    sums.queued += doubts[3] * sampled;
    sums.signals += doubts[4] * sampled;
  }
  return sums;
}

/** @type {(measure: Measure, tree: Tree, byKey: ReturnType<typeof sumsByKey>) => (id: number) => number} */
function margins(measure, tree, { amounts, squares, guesses }) {
  /** @type {(values: Float64Array, flag: number, wanted?: number) => Float64Array} */
  const where = (values, flag, wanted = flag) => {
    const kept = values.map((value, key) => ((keyFlags[key] & flag) === wanted ? value : 0));
    return sumsByGroup(tree.functionOfKey, kept, functionCount);
  };
  const columns = [
    where(amounts, FLAG.sampled),
    where(amounts, FLAG.sampled, 0),
    where(squares, FLAG.sampled),
    where(amounts, FLAG.unseen),
    where(amounts, measure.event ? 0 : FLAG.exposed, FLAG.exposed),
    where(guesses, 0),
    where(amounts, FLAG.offCpu | FLAG.unseen, FLAG.offCpu),
  ];
  /** @type {(figures: number[]) => import("model/interval.js").Tally} */
  const tally = ([sampled, exact, squares, unseen, exposed, guessed, waited]) => ({
    sampled,
    exact,
    squares,
    unseen,
    exposed,
    guessed,
    waited,
  });
  const whole = { ...tally(columns.map(sum)), ...doubtsIn(measure), openTotal: Boolean(measure.event?.openTotal) };
  return (id) => marginOf(tally(columns.map((column) => column[id])), whole);
}

/**
 * A total is known only if every stack that has lost frames is still known to pass through the group.
 * @type {(tree: Tree, selves: Float64Array) => Float64Array | undefined}
 */
function stacksWithLostFrames(tree, selves) {
  const lost = tree.under((id) => profile.functions[id].hidesCallers);
  const marks = selves.map((amount, node) => (amount > 0 ? lost[node] : 0));
  return marks.includes(1) ? tree.withCallees(marks) : undefined;
}

export const figures = derived(FIGURE_KEYS, () => {
  const measure = chosenMeasure();
  const tree = chosenTree();
  const byKey = sumsByKey(measure, tree.frames);
  const stackAmounts = measure.event?.estimated ? sumsByKey(measure, "callers").amounts : byKey.amounts;
  const stackSelves = sumsByGroup(tree.nodeOfKey, stackAmounts, tree.size);
  const nodeTotals = tree.withCallees(stackSelves);
  const lost = stacksWithLostFrames(tree, stackSelves);

  /**
   * By group, with callees. A total that is not known is NaN.
   * @type {(outermost: Int32Array, groups: number) => Float64Array}
   */
  const totalsOf = (outermost, groups) => {
    const totals = sumsByGroup(outermost, nodeTotals, groups);
    if (!profile.stacks.hasCallers) return totals.fill(NaN);
    const passing = lost && sumsByGroup(outermost, lost, groups);
    return passing ? totals.map((total, group) => (passing[group] < lost[0] ? NaN : total)) : totals;
  };
  const kindCount = profile.stacks.kindNames.length;
  const kindOfKey = tree.functionOfKey.map((id, key) => id * kindCount + keyKinds[key]);
  const kinds = sumsByGroup(kindOfKey, byKey.amounts, functionCount * kindCount);
  const selves = sumsByGroup(tree.functionOfKey, byKey.amounts, functionCount);
  return {
    measure,
    tree,
    isKnown: measure.cube.has(selectedPart()),
    whole: sum(selves),
    selves,
    totals: totalsOf(tree.byFunction().outermost, functionCount),
    /** What lies under a function for certain, even where its total is not known. */
    leastTotals: sumsByGroup(tree.byFunction().outermost, nodeTotals, functionCount),
    marginOf: margins(measure, tree, byKey),
    /** @type {(id: number) => Float64Array} */
    kindsOf: (id) => kinds.subarray(id * kindCount, (id + 1) * kindCount),
    nodeSelves: sumsByGroup(tree.nodeOfKey, byKey.amounts, tree.size),
    /** By key, with estimated callers. */
    stackAmounts,
    nodeTotals,
    totalsOf,
  };
});
