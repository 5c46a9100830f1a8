// The loops in the selection, as `--by loop` lists them.

import { commandFor } from "model/command.js";
import { Cube } from "model/cube.js";
import { choosing, functionNamed } from "model/functions.js";
import { cpu } from "model/measures.js";
import { sum, upTo } from "model/numbers.js";
import { PART_KEYS, selectedPart } from "model/selection.js";
import { watch } from "model/state.js";
import { figureColumn, shareColumn, textColumn } from "sections/functions.js";
import { byId, element, fittedName } from "widgets/elements.js";
import { goTo, link } from "widgets/links.js";
import { Table } from "widgets/table.js";

/** @param {NonNullable<Profile["loops"]>} data */
export function startLoops({ rows: loops, keys, cube: cubeData }) {
  const cube = new Cube(cubeData);
  /** @param {number} row */
  const opening = (row) => {
    const { name, function: owner, module, line } = loops[row];
    const id = [name, owner].map((one) => functionNamed(one, module)).find((found) => found >= 0);
    return id === undefined ? undefined : { ...choosing(id, Number(line)), at: "source" };
  };
  /** @param {number} row */
  const nameCell = (row) => {
    const name = Object.assign(fittedName(loops[row].name), { title: loops[row].name });
    return opening(row) ? link(name, () => opening(row) ?? {}) : name;
  };
  const table = new Table("loop-table", "loopSort", { open: (row) => opening(row) && goTo("source", opening(row)) });

  watch(PART_KEYS, () => {
    const part = selectedPart();
    const seconds = cube.sums(part, keys.length);
    const [selves, totals] = [new Float64Array(loops.length), new Float64Array(loops.length)];
    keys.forEach(([self, ...around], key) => {
      if (self >= 0) selves[self] += seconds[key];
      for (const loop of around) totals[loop] += seconds[key];
    });
    const whole = sum(seconds);
    const columns = [
      { ...textColumn("loop", (row) => loops[row].name), cell: nameCell },
      figureColumn("self", "self", "seconds", (row) => selves[row]),
      shareColumn("share", "self", (row) => selves[row] / whole),
      figureColumn("total", "total", "seconds", (row) => totals[row]),
      {
        ...textColumn("vector", (row) => loops[row].vector),
        title: "The share of its floating-point instructions that are vector ones",
      },
      { ...textColumn("bits", (row) => loops[row].bits), title: "Their width, and the CPU's widest" },
      .../** @type {const} */ (["holds", "depth", "in"]).map((key) => textColumn(key, (row) => loops[row][key])),
    ];
    const rows = upTo(loops.length).filter((row) => totals[row] > 0);
    table.show(
      columns,
      rows.sort((a, b) => selves[b] - selves[a] || totals[b] - totals[a]),
    );
    const caveat = !cube.has(part)
      ? "The page has no room for this selection. "
      : cube.layerFor(part)?.trimmed
        ? "The page leaves out the smallest. "
        : "";
    byId("loops-status").replaceChildren(
      `CPU time in each loop. ${caveat}`,
      element("code", {}, commandFor([...cpu.arguments, "--by", "loop"])),
    );
  });
}
