// The kinds of column that several tables have.

import { formatFigure, formatShare, withUnit } from "model/format.js";
import { barCell, element } from "widgets/elements.js";

/** @typedef {import("widgets/table.js").Column} Column */

/** @type {(id: string, heading: string, unit: Unit, value: (row: number) => number) => Column} */
export function figureColumn(id, heading, unit, value) {
  /** @param {number} amount */
  const cell = (amount) =>
    element("td", { className: amount ? "" : "muted" }, Number.isNaN(amount) ? "" : formatFigure(unit, amount));
  return { id, heading: withUnit(unit, heading), value, cell: (row) => cell(value(row)) };
}

/** @type {(id: string, heading: string, value: (row: number) => number) => Column} */
export function shareColumn(id, heading, value) {
  return {
    id,
    heading,
    value,
    cell: (row) => (Number.isNaN(value(row)) ? "" : barCell(formatShare(value(row)), value(row))),
  };
}

/** @type {(id: string, value: (row: number) => string) => Column} */
export const textColumn = (id, value) => ({ id, heading: id, isText: true, value, cell: value });
