// What a key of time or of an event stands for, and the two call trees: of all frames, and of the user's own.

import { lazy } from "model/numbers.js";
import { profile, unpackIndexes } from "model/profile.js";
import { state } from "model/state.js";

/** As stack_keys.h has them. */
export const FLAG = {
  offCpu: 1,
  ofHelper: 2,
  sampled: 4,
  exposed: 8,
  unseen: 16,
  stackless: 32,
  all: 64,
  own: 128,
  filteredOut: 256,
  ofProcess: 512,
  guessed: 1024,
  besideFaults: 2048,
};

export const keyFlags = unpackIndexes(profile.stacks.flags);
export const keyActivities = unpackIndexes(profile.stacks.activities);
export const keyKinds = unpackIndexes(profile.stacks.kinds);
export const keyCodes = unpackIndexes(profile.stacks.codes);
export const keyCount = keyFlags.length;

/** The root and the two that stand for missing callers come first, and are in no function's row. */
export const FIRST_NODE = 3;
export const LEFT_OUT_FUNCTION = 0;

/** A node is a line of a function, and comes after its parent. */
export class Tree {
  /** @param {Frames} frames */
  constructor(frames) {
    const data = profile.stacks.trees[frames];
    this.frames = frames;
    this.parents = unpackIndexes(data.parents);
    this.functions = unpackIndexes(data.functions);
    this.files = unpackIndexes(data.files);
    this.lines = unpackIndexes(data.lines);
    this.size = this.parents.length;
    this.nodeOfKey = unpackIndexes(profile.stacks[frames]);
    this.functionOfKey = this.nodeOfKey.map((node) => this.functions[node]);
    this.hasFunction = new Uint8Array(profile.functions.length);
    for (const id of this.functions.subarray(FIRST_NODE)) this.hasFunction[id] = 1;
    this.byFunction = lazy(() => this.grouped((node) => this.functions[node]));
  }

  /**
   * Puts the nodes in groups, or with -1 in none. `outermost` leaves out those that have an ancestor in their group.
   * @param {(node: number) => number} groupOf
   */
  grouped(groupOf) {
    const all = this.parents.map((_, node) => (node < FIRST_NODE ? -1 : groupOf(node)));
    const outermost = all.map((group, node) => {
      while (group >= 0 && node > 0) if (all[(node = this.parents[node])] === group) return -1;
      return group;
    });
    return { all, outermost };
  }

  /**
   * Adds each node's amount to those of its callers.
   * @type {(selves: Float64Array) => Float64Array}
   */
  withCallees(selves) {
    const totals = selves.slice();
    for (let node = this.size - 1; node > 0; --node) totals[this.parents[node]] += totals[node];
    return totals;
  }

  /**
   * By node: 1 if its stack has a function that passes the test.
   * @type {(test: (id: number) => unknown) => Uint8Array}
   */
  under(test) {
    const marks = new Uint8Array(this.size);
    for (let node = FIRST_NODE; node < this.size; ++node)
      marks[node] = marks[this.parents[node]] || (test(this.functions[node]) ? 1 : 0);
    return marks;
  }
}

/** @type {(groupOfNode: Int32Array, amounts: Float64Array, groups: number) => Float64Array} */
export function sumsByGroup(groupOfNode, amounts, groups) {
  const sums = new Float64Array(groups);
  for (let node = 0; node < amounts.length; ++node)
    if (groupOfNode[node] >= 0) sums[groupOfNode[node]] += amounts[node];
  return sums;
}

export const trees = { own: lazy(() => new Tree("own")), all: lazy(() => new Tree("all")) };

/** @type {() => Frames} */
export const chosenFrames = () =>
  state.frames === "own" || state.frames === "all" ? state.frames : profile.command.frames;
export const chosenTree = () => trees[chosenFrames()]();
