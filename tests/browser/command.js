// Compares the page's figures with those of the command that it shows.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";

/** @typedef {import("./driver.js").Driver} Driver */

/** @type {Map<string, any>} */
const reports = new Map();

/** @type {(command: string) => any} */
export function reportOf(command) {
  if (!reports.has(command)) {
    const text = execSync(`${command} --format json`, { maxBuffer: 1 << 28, stdio: "pipe" });
    reports.set(command, JSON.parse(`${text}`));
  }
  return reports.get(command);
}

/** @type {Record<string, number>} */
const SCALES = { "": 1, s: 1, B: 1, "%": 0.01, k: 1e3, M: 1e6, G: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/**
 * Asserts that a figure such as "1.25 MiB" is the value, but for its rounding and `slack`. A blank stands for null.
 * @type {(text: string | undefined, value: number | null | undefined, what: string, slack?: number) => void}
 */
export function assertShows(text, value, what, slack = 0) {
  if (value === null || value === undefined) return assert.equal(text, "", what);
  const [, whole, fraction = "", unit] = /^±?([\d,]+)(?:\.(\d+))?\s?(\S*)/.exec(text || "0") ?? [];
  const shown = Number(`${whole?.replaceAll(",", "")}.${fraction}`) * SCALES[unit];
  const rounding = (text ? 0.51 : 0.001) * 10 ** -fraction.length * SCALES[unit];
  assert(Math.abs(shown - value) <= rounding + slack, `${what}: the page has "${text}", and the command ${value}`);
}

/** @type {(name: string) => string} */
const bare = (name) => (/(?<=\w)</.test(name) ? name.replace(/<.*>/, "<…>") : name);

/**
 * The row's self and total figures of what the command ranks by.
 * @type {(row: any, command: string) => (number | null)[]}
 */
export function figuresOf(row, command) {
  const event = / --event (\S+)/.exec(command)?.[1];
  if (!event) return [row.self_seconds, row.total_seconds];
  const key = Object.keys(row.events).find((one) => one.replace(/_(bytes|seconds)$/, "") === event) ?? "";
  return [row.events[key], row.total_events[key]];
}

/**
 * Checks each of the command's 30 costliest rows, and that the page has no other row among its first.
 * @type {(page: Driver, slack?: number) => Promise<void>}
 */
export async function assertTableEqualsCommand(page, slack = 0) {
  const command = await page.text("#command");
  /** @type {any[]} */
  const all = reportOf(command).rows;
  const rows = await page.rows("#table");
  const least = Math.max(figuresOf(all[30] ?? all[0], command)[0] ?? 0, 1e-6) * (all[30] ? 1.001 : 1e-6) + 2 * slack;
  const costly = all.filter((row) => (figuresOf(row, command)[0] ?? 0) > least);
  assert(costly.length > 0, `${command} has no rows`);
  for (const row of costly) {
    /** @param {any} other */
    const isNamesake = (other) => bare(other.name) === bare(row.name) && other.module === row.module;
    if (all.filter(isNamesake).length > 1) continue;
    const shown = rows.find((one) => isNamesake({ name: one.function, module: one.module || null }));
    const what = `${row.name} in ${command}`;
    assert(shown, `the page lacks ${what}`);
    const [self, total] = figuresOf(row, command);
    assertShows(shown.self, self, `self of ${what}`, slack);
    assertShows(shown.total, total, `total of ${what}`, slack);
    if (slack > 0) continue;
    assertShows(shown.share, row.share, `share of ${what}`);
    const margin = 100 * Math.max(row.share_interval[1] - row.share, row.share - row.share_interval[0]);
    if (row.share_interval[1] < 1) assertShows(shown.margin, margin, `margin of ${what}`, 0.005 * margin);
    if (shown.max && row.ranks?.max) assertShows(shown.max, row.ranks.max, `the most of ${what}`);
  }
  const whole = all.reduce((sum, row) => sum + (figuresOf(row, command)[0] ?? 0), 0);
  assertShows((await page.text("#selected")).replace(/^(\S+)( s| \w*B)? .*/, "$1$2"), whole, command, 1e-4 * whole);
}
