// What the sections can show: each clock, waiting, each activity and each event.

import { Cube } from "model/cube.js";
import { visitWithCallers } from "model/estimates.js";
import { lazy } from "model/numbers.js";
import { owners } from "model/owners.js";
import { profile } from "model/profile.js";
import { FLAG, keyActivities, keyCount, keyFlags } from "model/stacks.js";
import { state } from "model/state.js";

/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} label
 * @property {Unit} unit
 * @property {string[]} arguments Those that ask `strobo report` for it.
 * @property {Cube} cube
 * @property {(helpers: boolean | undefined) => Uint8Array | undefined} kept By key.
 * @property {EventData} [event]
 */

export const timeCube = new Cube(profile.time);

/** @type {(key: number) => boolean} */
export const isOffCpu = (key) => (keyFlags[key] & FLAG.offCpu) !== 0;
/** @type {(key: number) => boolean} */
export const isWaiting = (key) => isOffCpu(key) || profile.activities[keyActivities[key]].waits;

/** @type {(name: string, label: string, options: string[], keeps: (key: number) => boolean) => Measure} */
function timeMeasure(name, label, options, keeps) {
  const [without, withHelpers] = [FLAG.ofHelper, FLAG.ofProcess].map((barred) =>
    lazy(() => new Uint8Array(keyCount).map((_, key) => (keeps(key) && !(keyFlags[key] & barred) ? 1 : 0))),
  );
  const kept = (/** @type {boolean | undefined} */ helpers) => (helpers ? withHelpers() : without());
  return { name, label, unit: "seconds", arguments: options, cube: timeCube, kept };
}

const { wallByDefault, hasActivities } = profile.command;
export const elapsed = timeMeasure("elapsed", "elapsed time", wallByDefault ? [] : ["--clock", "wall"], () => true);
export const cpu = timeMeasure("cpu", "CPU time", wallByDefault ? ["--clock", "cpu"] : [], (key) => !isOffCpu(key));
export const offCpu = timeMeasure("", "", [], isOffCpu);

const activityMeasures = profile.activities.flatMap(({ name, share }, id) =>
  share > 0 ? timeMeasure(name, `time in ${name}`, ["--activity", name], (key) => keyActivities[key] === id) : [],
);

const unfilteredKeys = lazy(() => Uint8Array.from(keyFlags, (flags) => (flags & FLAG.filteredOut ? 0 : 1)));

/** @type {Measure[]} */
export const eventMeasures = profile.events.map((event) => ({
  name: event.name,
  label: event.name + (event.unit === "bytes" ? " bytes" : ""),
  unit: event.unit,
  arguments: ["--event", event.name],
  cube: new Cube(event.cube),
  kept: event.isLevel ? unfilteredKeys : () => undefined,
  event,
}));

export const measures = [
  elapsed,
  cpu,
  ...(hasActivities
    ? []
    : [timeMeasure("waiting", "waiting", ["--activity", "waiting"], isWaiting), ...activityMeasures]),
  ...eventMeasures,
];

/**
 * The events that stand beside a measure in tables. The page has none by activity.
 * @type {(measure: Measure, part: Part) => Measure[]}
 */
export const eventsBeside = (measure, part) =>
  measure.arguments.includes("--activity")
    ? []
    : eventMeasures.filter((other) => other.event?.inTable && other !== measure && other.cube.has(part));

/** @type {(name: string) => Measure | undefined} */
export const measureNamed = (name) => measures.find((measure) => measure.name === name);
export const chosenMeasure = () => measureNamed(state.measure) ?? measureNamed(profile.command.measure) ?? elapsed;

/**
 * A level is taken where it was highest in one process.
 * @type {(cube: Cube, part: Part) => Part}
 */
function peakOf(cube, part) {
  /** @type {Map<number, number[]>} */
  const families = new Map();
  for (const owner of part.owners) {
    const { family } = owners[owner];
    families.get(family)?.push(owner) ?? families.set(family, [owner]);
  }
  /** @type {Part} */
  let peak = { owners: [], first: 0, end: 0 };
  let most = 0;
  for (const members of families.values()) {
    for (let column = part.first; column < part.end; ++column) {
      let level = 0;
      for (const owner of members) level += cube.levelAt(owner, column);
      if (level > most) [most, peak] = [level, { owners: members, first: column, end: column + 1 }];
    }
  }
  return peak;
}

/**
 * Visits the amounts that add up to the part's figure.
 * @param {Measure} measure
 * @param {Part} part
 * @param {Frames | "callers"} needs Self figures in those frames, or whole stacks.
 * @param {Visit} visit
 */
export function visitMeasure(measure, part, needs, visit) {
  const { cube, kept, event } = measure;
  if (event?.estimated) visitWithCallers(measure, cpu, part, needs, visit);
  else cube.visit(event?.isLevel ? peakOf(cube, part) : part, visit, kept(part.helpers));
}
