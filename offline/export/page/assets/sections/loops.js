// The loops in the selection, as `--by loop` lists them.

import { commandFor } from "model/command.js";
import { Cube } from "model/cube.js";
import { sentences } from "model/format.js";
import { choosing, functionNamed } from "model/functions.js";
import { cpu } from "model/measures.js";
import { sum, upTo } from "model/numbers.js";
import { PART_KEYS, isAllSelected, selectedPart } from "model/selection.js";
import { chosenFrames } from "model/stacks.js";
import { watch } from "model/state.js";
import { figureColumn, shareColumn, textColumn } from "widgets/columns.js";
import { byId, element, fittedName } from "widgets/elements.js";
import { goTo, link } from "widgets/links.js";
import { Table } from "widgets/table.js";

/**
 * The changes to the state that show its source. With --loops, a loop is a function of its own.
 * @param {LoopRow} loop
 */
function opening({ name, fullName, function: owner, module, line }) {
  const id = [fullName ?? name, owner].map((one) => functionNamed(one, module)).find((found) => found >= 0);
  return id === undefined ? undefined : { ...choosing(id, Number(line)), at: "source" };
}

/** @param {LoopRow} loop */
function nameCell(loop) {
  const name = Object.assign(fittedName(loop.name), { title: loop.name });
  return opening(loop) ? link(name, () => opening(loop) ?? {}) : name;
}

/** @type {(table: Table, data: LoopTable, cube: Cube) => void} */
function showLoops(table, { rows: loops, keys }, cube) {
  const seconds = cube.sums(selectedPart(), keys.length);
  const [selves, totals] = [new Float64Array(loops.length), new Float64Array(loops.length)];
  keys.forEach(([self, ...around], key) => {
    if (self >= 0) selves[self] += seconds[key];
    for (const loop of around) totals[loop] += seconds[key];
  });
  const whole = sum(seconds);
  /** @type {(key: "vector" | "bits" | "holds" | "depth" | "in", title?: string) => import("widgets/table.js").Column} */
  const words = (key, title) => ({ ...textColumn(key, (row) => loops[row][key]), title });
  const columns = [
    { ...textColumn("loop", (row) => loops[row].name), cell: (/** @type {number} */ row) => nameCell(loops[row]) },
    figureColumn("self", "self", "seconds", (row) => selves[row]),
    shareColumn("share", "self", (row) => selves[row] / whole),
    figureColumn("total", "total", "seconds", (row) => totals[row]),
    words("vector", "The share of its floating-point instructions that are vector ones"),
    words("bits", "Their width, and the CPU's widest"),
    words("holds"),
    words("depth"),
    words("in"),
  ];
  const rows = upTo(loops.length).filter((row) => totals[row] > 0);
  table.show(
    columns,
    rows.sort((a, b) => selves[b] - selves[a] || totals[b] - totals[a]),
  );
}

/** @param {NonNullable<Profile["loops"]>} loops */
export function startLoops({ all, own }) {
  const cubes = new Map([all, own ?? all].map((data) => [data, new Cube(data.cube)]));
  const shown = () => (chosenFrames() === "own" && own) || all;
  const table = new Table("loop-table", "loopSort", { open: (row) => goTo("source", opening(shown().rows[row])) });
  watch([...PART_KEYS, "frames"], () => {
    const cube = /** @type {Cube} */ (cubes.get(shown()));
    showLoops(table, shown(), cube);
    const status = sentences(
      "CPU time in each loop.",
      !own && "Little of it is in your own code.",
      !isAllSelected() && "What a loop is made of is as in the whole page.",
      !cube.has(selectedPart()) && "The page has no room for this selection.",
      cube.layerFor(selectedPart())?.trimmed && "The page leaves out the smallest.",
    );
    const command = commandFor([...cpu.arguments, ...(shown() === own ? ["--own"] : []), "--by", "loop"]);
    byId("loops-status").replaceChildren(`${status} `, element("code", {}, command));
  });
}
