// The `strobo report` command that gives the figures of the selection.

import { rangeOf, tidyThreadList } from "model/lists.js";
import { chosenMeasure } from "model/measures.js";
import { numberList } from "model/numbers.js";
import { hasAllThreads, owners } from "model/owners.js";
import { isAllTime, profile } from "model/profile.js";
import { selection } from "model/selection.js";
import { chosenFrames } from "model/stacks.js";
import { state } from "model/state.js";

/** @type {(word: string) => string} */
const quoted = (word) => (/^[\w.,:/@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The page's filters lie within those that it was made with, and take their places. */
function filterArguments() {
  const { part, problem } = selection();
  const filters = { ...profile.command };
  const chosen = part.owners.map((index) => owners[index]).filter(({ isMissing }) => !isMissing);
  if (state.step && !problem) filters.step = state.step;
  if (state.ranks && !problem) filters.ranks = numberList(chosen.flatMap(({ rank }) => rank ?? []));
  if (state.threads && !problem) {
    const meansTheSame = hasAllThreads && !filters.threads;
    filters.threads = meansTheSame
      ? tidyThreadList(state.threads)
      : numberList(chosen.flatMap(({ thread }) => thread?.id ?? []));
  }
  if (!isAllTime(part))
    filters.time = filters.time ? `${profile.edges[part.first]}:${profile.edges[part.end]}` : rangeOf(part);
  const options = {
    "--step": filters.step,
    "--rank": filters.ranks,
    "--thread": filters.threads,
    "--time": filters.time,
  };
  return [...Object.entries(options).flatMap((option) => (option[1] ? option : [])), ...filters.arguments];
}

/** @type {(view: string[]) => string} */
export function commandFor(view) {
  const path = profile.command.profile.replace(/^-/, "./-");
  return ["strobo", "report", path, ...filterArguments(), ...view].map(quoted).join(" ");
}

export const tableCommand = () =>
  commandFor([...chosenMeasure().arguments, chosenFrames() === "own" ? "--own" : "--no-own"]);
