// Each file's calls, bytes and time in the selection, as `--by file` lists them.

import { commandFor } from "model/command.js";
import { Cube } from "model/cube.js";
import { formatCount } from "model/format.js";
import { sum, upTo } from "model/numbers.js";
import { PART_KEYS, selectedPart } from "model/selection.js";
import { watch } from "model/state.js";
import { figureColumn, textColumn } from "widgets/columns.js";
import { byId, element, fittedName } from "widgets/elements.js";
import { Table } from "widgets/table.js";

/** As files_data.cpp has them. A file's keys are for: all known, calls unknown, and bytes unknown too. */
const KEYS_OF_A_FILE = 3;
const UNATTRIBUTED = 0;

/** @type {{name: string, unit: Unit, way?: string, unknownFrom?: number}[]} */
const FIGURES = [
  { name: "seconds", unit: "seconds" },
  { name: "reads", unit: "count", way: "in", unknownFrom: 1 },
  { name: "read", unit: "bytes", way: "in", unknownFrom: 2 },
  { name: "writes", unit: "count", way: "out", unknownFrom: 1 },
  { name: "written", unit: "bytes", way: "out", unknownFrom: 2 },
  { name: "syncs", unit: "count" },
];

/** @param {NonNullable<Profile["files"]>} data */
export function startFiles({ names, knowsRest, hasLowerBounds, mixedUp, cubes: cubeData }) {
  const cubes = FIGURES.map(({ name }) => new Cube(cubeData[name]));
  const table = new Table("file-table", "fileSort");

  watch(PART_KEYS, () => {
    const part = selectedPart();
    const byKey = cubes.map((cube) => cube.sums(part, names.length * KEYS_OF_A_FILE));
    /** @type {(figure: number, row: number, firstKey?: number) => number} */
    const seen = (figure, row, firstKey = 0) =>
      sum(byKey[figure].subarray(row * KEYS_OF_A_FILE + firstKey, (row + 1) * KEYS_OF_A_FILE));
    const byRow = FIGURES.map(({ way, unknownFrom }, figure) => {
      /** @param {number} row A call or a byte that is in doubt tells of the other too. */
      const isUnknown = (row) =>
        mixedUp.includes(row) ||
        FIGURES.some((other, at) => way && other.way === way && seen(at, row, unknownFrom) > 0);
      const amounts = names.map((_, row) => (isUnknown(row) ? NaN : seen(figure, row)));
      // The rest takes what the missing figures would hide, so that each column adds up.
      const known = sum(amounts.slice(1).map((amount) => amount || 0));
      amounts[UNATTRIBUTED] = way && knowsRest ? sum(byKey[figure]) - known : NaN;
      return cubes[figure].has(part) ? amounts : amounts.fill(NaN);
    });
    const columns = FIGURES.map(({ name, unit }, figure) => {
      const column = { ...figureColumn(name, name, unit, (row) => byRow[figure][row]), heading: name };
      /** @param {number} row */
      const exactly = (row) => (Number.isNaN(byRow[figure][row]) ? "" : formatCount(byRow[figure][row]));
      return unit === "count" ? { ...column, cell: exactly } : column;
    });
    /** @param {number} row */
    const nameCell = (row) => Object.assign(fittedName(names[row]), { title: names[row] });
    const rows = upTo(names.length).filter(
      (row) => row !== UNATTRIBUTED && (mixedUp.includes(row) || FIGURES.some((_, figure) => seen(figure, row) > 0)),
    );
    rows.sort((a, b) => seen(0, b) - seen(0, a) || seen(2, b) + seen(4, b) - seen(2, a) - seen(4, a));
    table.show(
      [{ ...textColumn("file", (row) => names[row]), cell: nameCell }, ...columns],
      byRow.some((amounts) => amounts[UNATTRIBUTED] >= 0.5) ? [...rows, UNATTRIBUTED] : rows,
    );
    const isCoarse = cubes.some(
      (cube) => !cube.has(part) || cube.layerFor(part)?.trimmed || cube.layerFor(part)?.rounded,
    );
    const caveat = isCoarse ? "To fit the page, small figures are under [other files], or are blank. " : "";
    const bound = hasLowerBounds
      ? "Counts are lower bounds for the files of a process that was not seen to end, or that also read or wrote past libc. "
      : "";
    byId("files-status").replaceChildren(
      `A figure that can't be had is blank. ${bound}${caveat}`,
      element("code", {}, commandFor(["--by", "file"])),
    );
  });
}
