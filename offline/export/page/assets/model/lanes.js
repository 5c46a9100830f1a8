// Lanes are what the charts compare: the ranks of a job, or else its threads.

import { lazy, numberList } from "model/numbers.js";
import { canChooseThreads, nameOfRank, nameOfThread, numberOfThread, owners, steps } from "model/owners.js";
import { state } from "model/state.js";

/** @typedef {import("model/owners.js").Owner} Owner */
/** @typedef {{name: string, owners: number[], first: Owner, isRank: boolean}} Lane */

/** @type {Lane[]} */
const rankLanes = [];
for (const owner of owners) {
  if (owner.rank === null) continue;
  const last = rankLanes.at(-1);
  if (last?.first.rank === owner.rank && last.first.step === owner.step) last.owners.push(owner.index);
  else rankLanes.push({ name: nameOfRank(owner), owners: [owner.index], first: owner, isRank: true });
}

const hasSeveralRanks = rankLanes.length > steps.length;
const hasWorker = owners.some(({ thread }) => thread && !thread.helper);

/** @type {() => Lane[]} */
const threadLanes = lazy(() =>
  owners
    .filter(({ thread }) => !thread?.helper || !hasWorker)
    .map((owner) => ({ name: nameOfThread(owner), owners: [owner.index], first: owner, isRank: false })),
);

/** Whether the reader has a choice. */
export const hasRanksAndThreads = hasSeveralRanks && canChooseThreads && threadLanes().length > rankLanes.length;

export const laneKind = () =>
  hasSeveralRanks && !(hasRanksAndThreads && state.lanes === "threads") ? "rank" : "thread";
export const chosenLanes = () => (laneKind() === "rank" ? rankLanes : threadLanes());

/** @type {(lane: Lane) => string} */
export const describeLane = ({ name, first }) => (first.host && hasSeveralHosts ? `${name} on ${first.host}` : name);
const hasSeveralHosts = owners.some(({ host }) => host && host !== owners[0].host);

/**
 * The changes to the state that select these lanes. A selection has one step or all, so of parts of several steps
 * they take the step that has most.
 * @type {(lanes: Lane[]) => Partial<import("model/state.js").State>}
 */
export function selecting(lanes) {
  /** @type {Map<number | null, Owner[]>} */
  const byStep = new Map();
  for (const { first } of lanes) byStep.get(first.step)?.push(first) ?? byStep.set(first.step, [first]);
  const [chosen] = [...byStep.values()].sort((a, b) => b.length - a.length);
  const changes = { step: "", ranks: "", threads: "", heatZoom: "" };
  if (lanes.length === chosenLanes().length) return changes;
  if (steps.length > 1 && chosen.every(({ step }) => step !== null && step === chosen[0].step))
    changes.step = `${chosen[0].step}`;
  if (rankLanes.length > 1 && chosen.every(({ rank }) => rank !== null))
    changes.ranks = numberList(chosen.flatMap(({ rank }) => rank ?? []));
  if (!lanes[0].isRank) changes.threads = numberList(chosen.flatMap((owner) => numberOfThread(owner) ?? []));
  return changes;
}
