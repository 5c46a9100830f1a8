// An owner of costs is a thread. In a job with too many of those it is a whole rank, or all the minor threads.

import { profile } from "model/profile.js";

let group = 0;

export const owners = profile.owners.rows.map(([step, rank, family, host, doubts, thread], index, rows) => {
  if (index > 0 && step !== rows[index - 1][0]) ++group;
  const isMissing = host === undefined;
  return { index, step, rank, family, group, doubts, thread, isMissing, host: profile.owners.hosts[host ?? -1] ?? "" };
});

/** @typedef {typeof owners[number]} Owner */

export const steps = [...new Set(owners.flatMap(({ step }) => step ?? []))];
export const hasRanks = owners.some(({ rank }) => rank !== null);
export const hasAllThreads = owners.every(({ thread, isMissing }) => thread || isMissing);
export const canChooseThreads = owners.length > 1 && owners.some(({ thread }) => thread);

/** @type {Map<number, number>} How many processes have an OpenMP team, by step. */
const teams = new Map();
for (const { thread, group } of owners) if (thread?.openmp === 0) teams.set(group, (teams.get(group) ?? 0) + 1);

/**
 * What `--thread` calls it. With its rank, an OpenMP number tells which thread it is, unless processes without a
 * rank have several teams.
 * @type {(owner: Owner) => number | undefined}
 */
export function numberOfThread({ thread, rank, group }) {
  return (rank !== null || teams.get(group) === 1 ? thread?.openmp : undefined) ?? thread?.id;
}

/** @type {(owner: Owner) => string} */
export const nameOfRank = ({ rank, step }) => `rank ${rank}${steps.length > 1 ? ` of step ${step}` : ""}`;

const hasSeveralRanks = owners.some(({ rank, step }) => rank !== owners[0].rank || step !== owners[0].step);

/** @type {(owner: Owner) => string} */
export function nameOfThread(owner) {
  const { thread, rank } = owner;
  if (!thread) return rank === null ? "other threads" : nameOfRank(owner);
  const number = numberOfThread(owner);
  const name = number === thread.openmp ? `thread ${number}` : `${thread.name} ${number}`;
  return rank !== null && hasSeveralRanks ? `${nameOfRank(owner)}, ${name}` : name;
}
