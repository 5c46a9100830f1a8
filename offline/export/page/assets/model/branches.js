// The flame graph's tree, in which a function's lines are one branch, and so are its calls of itself.

import { figures } from "model/figures.js";
import { isWaiting } from "model/measures.js";
import { FIGURE_KEYS } from "model/selection.js";
import { chosenTree, sumsByGroup } from "model/stacks.js";
import { derived } from "model/state.js";

/** @typedef {{id: number, function: number, depth: number, parent?: Branch, children: Branch[]}} Branch */

/** The first holds everything, and a parent comes before its children. */
export const branches = derived(["frames"], () => {
  const { parents, functions, size } = chosenTree();
  /** @type {Branch[]} */
  const all = [{ id: 0, function: -1, depth: 0, children: [] }];
  /** @type {Map<number, Branch>} */
  const known = new Map();
  const ofNode = new Int32Array(size);
  for (let node = 1; node < size; ++node) {
    const parent = all[ofNode[parents[node]]];
    const key = parent.id * 2 ** 24 + functions[node];
    let branch = parent.function === functions[node] ? parent : known.get(key);
    if (!branch) {
      branch = { id: all.length, function: functions[node], depth: parent.depth + 1, parent, children: [] };
      known.set(key, branch);
      all.push(branch);
      parent.children.push(branch);
    }
    ofNode[node] = branch.id;
  }
  return { all, ofNode };
});

export const branchFigures = derived(FIGURE_KEYS, () => {
  const { all, ofNode } = branches();
  const { tree, stackAmounts, measure } = figures();
  const ofKey = tree.nodeOfKey.map((node) => ofNode[node]);
  const selves = sumsByGroup(ofKey, stackAmounts, all.length);
  const waits = sumsByGroup(
    ofKey,
    stackAmounts.map((amount, key) => (!measure.event && isWaiting(key) ? amount : 0)),
    all.length,
  );
  const totals = selves.slice();
  for (const { id, parent } of all.toReversed()) {
    if (!parent) continue;
    totals[parent.id] += totals[id];
    waits[parent.id] += waits[id];
  }
  return { selves, totals, waits };
});
