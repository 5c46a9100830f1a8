// A counter's overflow has an address but no stack. It takes the stacks of its thread's timer samples in the same code
// and the same stretch of time, as Selection::add_overflows has it.

import { FLAG, keyCodes, keyFlags, trees } from "model/stacks.js";

/** @typedef {import("model/measures.js").Measure} Measure */
/** @typedef {{cells: number[][], amount: number, squares: number, moves: boolean, seconds: Map<number, number>}} Code */

const OVERFLOW = FLAG.stackless | FLAG.sampled;

/** @type {(measure: Measure, cpu: Measure, part: Part, needs: Frames | "callers", visit: Visit) => void} */
function visitTogether({ cube, event }, cpu, part, needs, visit) {
  /** @type {Map<number, Code>} */
  const codes = new Map();
  let anyMoves = false;
  cube.visit(part, (key, amount, squares) => {
    if ((keyFlags[key] & OVERFLOW) !== OVERFLOW || keyCodes[key] === 0) return visit(key, amount, squares);
    let code = codes.get(keyCodes[key]);
    if (!code)
      codes.set(keyCodes[key], (code = { cells: [], amount: 0, squares: 0, moves: false, seconds: new Map() }));
    code.cells.push([key, amount, squares]);
    code.amount += amount;
    code.squares += squares;
    if (needs === "callers" || keyFlags[key] & FLAG[needs]) code.moves = anyMoves = true;
  });
  /** @type {Visit} */
  const addSamples = (key, amount) => {
    const code = keyFlags[key] & FLAG.sampled && amount > 0 ? codes.get(keyCodes[key]) : undefined;
    if (code?.moves) code.seconds.set(key, (code.seconds.get(key) ?? 0) + amount);
  };
  if (anyMoves) cpu.cube.visit(part, addSamples, cpu.kept(false));
  for (const { cells, amount, squares, seconds, moves } of codes.values()) {
    const holders = needs === "callers" ? [] : [...seconds.keys()].map((key) => trees[needs]().functionOfKey[key]);
    const ownGuesses = cells.reduce((sum, [key, some]) => sum + (keyFlags[key] & FLAG.guessed ? some : 0), 0);
    const guessed = new Set(holders).size > 1 ? amount : ownGuesses;
    const besideFaults = [...seconds].filter(([key]) => event?.isFaults && keyFlags[key] & FLAG.besideFaults);
    const takers = besideFaults.length > 0 ? besideFaults : [...seconds];
    const all = takers.reduce((sum, [, some]) => sum + some, 0);
    for (const [key, some] of takers) visit(key, (amount * some) / all, (squares * some) / all, (guessed * some) / all);
    if (all === 0) for (const [key, some, square] of cells) visit(key, some, square, moves ? some : undefined);
  }
}

/** @type {typeof visitTogether} */
export function visitWithCallers(measure, cpu, part, needs, visit) {
  // A large job has its samples in most detail for whole steps.
  if (!measure.cube.isExact || !cpu.cube.isExact) return visitTogether(measure, cpu, part, needs, visit);
  for (const owner of part.owners)
    visitTogether(measure, cpu, { ...part, owners: [owner], groups: undefined }, needs, visit);
}
