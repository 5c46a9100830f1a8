"use strict";
// The profile's data, how its figures are written, and what the reader has chosen.

/** @type {Profile} */
const profile = JSON.parse(byId("profile").textContent ?? "");

/** @type {(values: number[]) => number} */
const sum = (values) => values.reduce((total, value) => total + value, 0);
/** @type {(values: number[]) => number} */
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const countFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const compactFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {(count: number) => string} */
const formatCount = (count) => (Math.abs(count) < 1e6 ? countFormat : compactFormat).format(count);
/** @type {(share: number) => string} */
const formatShare = (share) => `${(100 * share).toFixed(1)}%`;
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(seconds: number) => string} */
function formatSeconds(seconds) {
  if (seconds > 0 && seconds < 0.0005) return "<0.001 s";
  if (seconds >= 1000) return `${countFormat.format(seconds)} s`;
  return `${seconds.toFixed(seconds > 0 && seconds < 0.01 ? 3 : 2)} s`;
}

/** @type {(bytes: number) => string} */
function formatBytes(bytes) {
  let prefix = "";
  for (const next of "KMGTPE") {
    if (Math.abs(bytes) < 999.5) break;
    bytes /= 1024;
    prefix = `${next}i`;
  }
  return `${prefix ? bytes.toPrecision(3) : Math.round(bytes)} ${prefix}B`;
}

/** @type {Record<Metric["unit"], (amount: number) => string>} */
const amountFormats = { seconds: (amount) => formatSeconds(amount / 1e6), count: formatCount, bytes: formatBytes };

/** @type {(metric: Metric, amount: number) => string} */
const formatAmount = (metric, amount) => amountFormats[metric.unit](amount);

/** The theme has this many colours for activities. */
const ACTIVITY_COLOURS = 10;

/** @type {(activity: Activity) => string} */
const activityColour = ({ id }) => `activity-${id % ACTIVITY_COLOURS}`;

/** What a chart has room for beside a row or in a legend. */
const LABEL_LETTERS = 36;

/**
 * Drops namespaces and classes from the front of a name until it fits, since a name ends in what matters.
 * @type {(name: string, letters: number) => string}
 */
function fitName(name, letters) {
  const scope = /^\w+(<…>)?::/;
  while (name.length > letters && scope.test(name)) name = name.replace(scope, "");
  return name;
}

/**
 * A value that several sections follow.
 * @template Value
 */
class Choice {
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {Value} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {Value} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }
}

/** An index into profile.functions. */
const chosenFunction = new Choice(-1);
const searchWords = new Choice(/** @type {string[]} */ ([]));

/** @type {(candidate: ProfiledFunction) => boolean} */
function matchesSearch({ name, fullName, module }) {
  const text = `${fullName ?? name} ${module}`.toLowerCase();
  return searchWords.value.every((word) => text.includes(word));
}
