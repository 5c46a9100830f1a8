// Lists of ranks and threads, and ranges of time, as people type them. Each function throws a sentence for the reader.

import { formatMoment } from "model/format.js";
import { columnCount, profile } from "model/profile.js";

/** @typedef {import("model/owners.js").Owner} Owner */

export class BadInput extends Error {}

/** @type {(item: string) => number[] | undefined} */
function rangeIn(item) {
  const [, first, last = first] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(item) ?? [];
  return first && Number(first) <= Number(last) ? [Number(first), Number(last)] : undefined;
}

/** @type {(ranges: number[][], number: number | null | undefined) => boolean} */
const holds = (ranges, number) =>
  typeof number === "number" && ranges.some(([first, last]) => number >= first && number <= last);

/** @type {(list: string) => (owner: Owner) => boolean} */
export function rankTest(list) {
  const items = list
    .replace(/\branks?/gi, " ")
    .replace(/\s*(?:[-–]|\.\.|\bto\b)\s*/gi, "-")
    .split(/[\s,;]+|\band\b/)
    .filter(Boolean);
  const ranges = items.flatMap((item) => [rangeIn(item) ?? []]);
  if (items.length === 0 || ranges.some((range) => range.length === 0))
    throw new BadInput(`"${list}" is not a list of ranks. Write one like 0-3,100.`);
  return ({ rank }) => holds(ranges, rank);
}

/**
 * The same list as `--thread` takes it.
 * @type {(list: string) => string}
 */
export function tidyThreadList(list) {
  const numbers = list.replace(/\bthreads?/gi, " ").trim();
  if (!/^\d[\d\s,;–-]*$/.test(numbers)) return list.trim();
  return numbers.replace(/\s*[-–]\s*/g, "-").replace(/[\s,;]+/g, ",");
}

/** @type {(list: string) => (owner: Owner) => boolean} */
export function threadTest(list) {
  const items = list.split(",").map((item) => item.trim());
  const names = new Set([list, ...items.filter(Boolean)]);
  const ranges = items.map(rangeIn).filter((range) => range !== undefined);
  const wantsMain = items.some((item) => item.toLowerCase() === "main");
  return ({ thread }) =>
    Boolean(thread) &&
    (names.has(thread?.name ?? "") ||
      (wantsMain && Boolean(thread?.main)) ||
      holds(ranges, thread?.openmp) ||
      holds(ranges, thread?.id));
}

/**
 * The columns that cover a range of seconds.
 * @type {(range: string) => Span}
 */
export function columnsIn(range) {
  const number = "(\\d+\\.?\\d*|\\.\\d+)?\\s*s?";
  const match = new RegExp(`^\\s*${number}\\s*(?::|-|–|to|\\.\\.)\\s*${number}\\s*$`, "i").exec(range);
  const [from, to] = [Number(match?.[1] ?? 0), Number(match?.[2] ?? Infinity)];
  if (!match || from >= to) throw new BadInput(`"${range}" is not a range of time. Write one like 2.5:10 or 3:.`);
  const { edges } = profile;
  if (from >= edges[columnCount] || to <= edges[0])
    throw new BadInput(
      `The page has the seconds from ${formatMoment(edges[0])} to ${formatMoment(edges[columnCount])}.`,
    );
  const end = edges.findIndex((edge) => edge >= to);
  return { first: Math.max(edges.findIndex((edge) => edge > from) - 1, 0), end: end < 0 ? columnCount : end };
}

/**
 * An end of the page is left open, since a cost can lie a little beyond it.
 * @type {(columns: Span) => string}
 */
export function rangeOf({ first, end }) {
  const range = `${first > 0 ? profile.edges[first] : ""}:${end < columnCount ? profile.edges[end] : ""}`;
  return range === ":" ? "" : range.replace(/^:/, "0:");
}
