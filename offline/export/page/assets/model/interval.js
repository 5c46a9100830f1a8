// The 95% intervals of analysis/tally.cpp. docs/reference/reports.md has the method.

import { clamp } from "model/numbers.js";

/** @typedef {{sampled: number, exact: number, squares: number, unseen: number, exposed: number, guessed: number, waited: number}} Tally */
/** @typedef {Tally & {doubtful: number, coarse: number, ticks: number, queued: number, signals: number, openTotal: boolean}} WholeTally */

const Z95 = 1.959964;

/** @type {(share: number, samples: number) => number[]} */
function wilson(share, samples) {
  const pull = (Z95 * Z95) / samples;
  const middle = (share + pull / 2) / (1 + pull);
  const half = Math.sqrt(pull * share * (1 - share) + (pull * pull) / 4) / (1 + pull);
  return [clamp(middle - half, 0, share), clamp(middle + half, share, 1)];
}

/** @type {(part: Tally, whole: Tally, share: number) => number} */
function effectiveSamples(part, whole, share) {
  const usual = whole.squares / whole.sampled;
  const weight = (part.squares + usual * usual) / (part.sampled + usual);
  const variance = (1 - share) ** 2 * weight * part.sampled + share ** 2 * Math.max(whole.squares - part.squares, 0);
  return whole.sampled ** 2 * (share * (1 - share) < 1e-12 ? 1 / whole.squares : (share * (1 - share)) / variance);
}

/** @type {(part: Tally, usualWeight: number) => number[]} */
function poisson({ sampled, squares }, usualWeight) {
  /** @type {(mean: number, variance: number, deviations: number) => number} */
  const quantile = (mean, variance, deviations) => {
    const spread = variance / (9 * mean * mean);
    return mean > 0 ? mean * Math.max(1 - spread + deviations * Math.sqrt(spread), 0) ** 3 : 0;
  };
  const weight = Math.max(sampled > 0 ? squares / sampled : 0, usualWeight);
  return [quantile(sampled, squares, -Z95), quantile(sampled + weight, squares + weight * weight, Z95)];
}

/**
 * The ends of the interval of the part's sampled amount.
 * @type {(part: Tally, whole: WholeTally) => number[]}
 */
function endsByChance(part, whole) {
  if (whole.openTotal && whole.sampled > 0) return poisson(part, whole.squares / whole.sampled);
  if (part.sampled === 0 && part.exact !== 0 && part.waited === 0) return [0, 0];
  const unseen = Math.max(whole.unseen - part.unseen, 0) + clamp(whole.exposed - part.exposed, 0, whole.doubtful);
  if (whole.sampled <= 0 || whole.squares <= 0) return [part.sampled, part.sampled + unseen];
  const share = clamp(part.sampled / whole.sampled, 0, 1);
  const [least, most] = wilson(share, effectiveSamples(part, whole, share));
  const missed = (wilson(0, Math.max(whole.ticks, 0.1))[1] * whole.coarse) / whole.sampled;
  const uneven = (share * (1 - share) * whole.signals) / whole.sampled;
  const low = Math.max(share - Math.hypot(share - least, missed * share, uneven), 0) * whole.sampled;
  const high = Math.min(share + Math.hypot(most - share, missed * (1 - share), uneven), 1) * whole.sampled;
  const stretch = whole.waited > 0 ? 1 + whole.queued / whole.sampled : 1;
  const below = part.sampled - Math.max(low - Math.min(part.exposed, whole.doubtful), 0);
  const above = stretch * (high - part.sampled) + unseen;
  return [part.sampled - stretch * below, Math.min(part.sampled + above, whole.sampled + whole.exact - part.exact)];
}

/**
 * From the part's figure to the farther end of its interval.
 * @type {(part: Tally, whole: WholeTally) => number}
 */
export function marginOf(part, whole) {
  const [low, high] = endsByChance(part, whole);
  const figure = part.sampled + part.exact;
  const below = Math.min(Math.max(part.sampled - low, 0) + part.guessed, figure);
  const above = Math.max(high - part.sampled, 0);
  return Math.max(below, above, Math.min(above + whole.guessed - part.guessed, whole.sampled + whole.exact - figure));
}
