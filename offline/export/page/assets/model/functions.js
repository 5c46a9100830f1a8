// Functions by name: in the address, in the search box, and the one that is chosen.

import { figures } from "model/figures.js";
import { greatest } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS } from "model/selection.js";
import { FIRST_NODE, chosenFrames, trees } from "model/stacks.js";
import { derived, state } from "model/state.js";

const { functions } = profile;

/** @type {(id: number) => string} */
export const fullNameOf = (id) => functions[id].fullName ?? functions[id].name;

/** @type {Map<string, number>} By full name, with a number after the names that several have. */
const idOfName = new Map();
const addressNames = functions.map((_, id) => {
  let name = fullNameOf(id);
  for (let copy = 2; idOfName.has(name); ++copy) name = `${fullNameOf(id)}~${copy}`;
  idOfName.set(name, id);
  return name;
});

/** @type {(name: string) => string} */
const withoutRegion = (name) => name.replace(/ \[OpenMP region[^\]]*\]/, "");

/**
 * A function with the bodies of its OpenMP regions, or one such body alone.
 * @type {(id: number) => Set<number>}
 */
export function withRegions(id) {
  const name = fullNameOf(id);
  const regions = functions.flatMap(({ module }, other) =>
    module === functions[id].module && fullNameOf(other) !== name && withoutRegion(fullNameOf(other)) === name
      ? other
      : [],
  );
  return new Set([id, ...regions]);
}

/**
 * The user's own is preferred. A function that is only in its regions' names is found as the first of those.
 * @type {(name: string, module?: string) => number}
 */
export function functionNamed(name, module) {
  /** @type {((id: number) => boolean)[]} */
  const tests = [
    (id) => fullNameOf(id) === name && functions[id].kind === "own",
    (id) => fullNameOf(id) === name || (functions[id].shortName ?? functions[id].name) === name,
    (id) => [fullNameOf(id), functions[id].shortName ?? functions[id].name].map(withoutRegion).includes(name),
  ];
  const found = tests.map((test) => functions.findIndex((one, id) => (!module || one.module === module) && test(id)));
  return found.find((id) => id >= 0) ?? -1;
}

/**
 * The changes to the state that choose a function, and that show all frames if it is none of the user's.
 * @type {(id: number, line?: number) => Partial<import("model/state.js").State>}
 */
export function choosing(id, line = 0) {
  const other = chosenFrames() === "own" ? "all" : "own";
  const isHidden = !trees[chosenFrames()]().hasFunction[id] && trees[other]().hasFunction[id];
  return { function: addressNames[id], line: line ? `${line}` : "", ...(isHidden && { frames: other, frame: "" }) };
}

/** Until the reader chooses one, it is the costliest that has source text. -1 if the selection has none at all. */
export const chosenFunction = derived([...FIGURE_KEYS, "function"], () => {
  const named = idOfName.get(state.function);
  if (named !== undefined) return named;
  const { tree, selves, leastTotals } = figures();
  const withText = new Uint8Array(functions.length);
  for (let node = FIRST_NODE; node < tree.size; ++node)
    if (profile.sourceFiles[tree.files[node]]?.text.length) withText[tree.functions[node]] = 1;
  const [costliest = -1] = [
    ...greatest(
      selves.map((amount, id) => amount * withText[id]),
      1,
    ),
    ...greatest(
      selves.map((amount, id) => (functions[id].frame === "marker" ? 0 : amount)),
      1,
    ),
    ...greatest(leastTotals, 1),
  ];
  return costliest;
});

/** @type {(text: string) => string} */
const squeezed = (text) => text.toLowerCase().replace(/\s+/g, "");
/**
 * Without the marks that the page and the text report put in the place of what they leave out.
 * @type {(text: string) => string}
 */
const withoutMarks = (text) => text.replace(/<(…|\.\.\.)?>|…| \((inlined|loop)\)/g, "");

/** @type {string[] | undefined} */
let searchedTexts;

/** By function: 1 if each word of the search is in its name, with or without template arguments, or in its module's. */
export const matches = derived(["search"], () => {
  const words = withoutMarks(state.search).toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return undefined;
  searchedTexts ??= functions.map(({ name: shown, shortName: name = shown, fullName = "", module }) =>
    [withoutMarks(name), withoutMarks(name).replace(/\([^()]*\)/g, ""), fullName, module].map(squeezed).join(" "),
  );
  return Uint8Array.from(searchedTexts, (text) =>
    words.every((word) => text.includes(word.replace(/\(\)$/, ""))) ? 1 : 0,
  );
});
