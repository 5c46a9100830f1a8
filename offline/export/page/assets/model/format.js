// Figures as text, rounded as the text report rounds them.

const withCommas = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @type {(count: number) => string} */
export const formatCount = (count) => withCommas.format(count);
/** @type {(share: number) => string} */
export const formatShare = (share) => `${(100 * share).toFixed(1)}%`;
/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @type {(seconds: number) => string} */
export const formatMoment = (seconds) => `${Number(seconds.toFixed(3))}`;

/** @type {(seconds: number) => string} */
function secondsFigure(seconds) {
  return seconds >= 9999.5 ? formatCount(seconds) : seconds.toFixed(seconds >= 0.0005 && seconds < 0.005 ? 3 : 2);
}

/** @type {(value: number, base: number, prefixes: string[]) => string} */
function withPrefix(value, base, prefixes) {
  const at = prefixes.findIndex((_, power) => value / base ** (power + 1) < 999.5 || power === prefixes.length - 1);
  const scaled = value / base ** (at + 1);
  return scaled.toFixed(scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : scaled >= 0.9995 ? 2 : 3) + prefixes[at];
}

/** @type {(bytes: number) => string} */
export const formatBytes = (bytes) =>
  bytes < 999.5 ? `${Math.round(bytes)} B` : withPrefix(bytes, 1024, [" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);

/** @type {Record<Unit, (amount: number) => string>} */
const figures = {
  seconds: secondsFigure,
  count: (count) => (count < 9999.5 ? `${Math.round(count)}` : withPrefix(count, 1000, [..."kMGTPE"])),
  bytes: formatBytes,
};

/**
 * For a column whose heading is made by `withUnit`.
 * @type {(unit: Unit, amount: number) => string}
 */
export const formatFigure = (unit, amount) => figures[unit](amount).replace(/^-(?=[0.]+$)/, "");
/** @type {(unit: Unit, text: string) => string} */
export const withUnit = (unit, text) => (unit === "seconds" ? `${text}\u00a0s` : text);
/** @type {(unit: Unit, amount: number) => string} */
export const formatAmount = (unit, amount) => withUnit(unit, formatFigure(unit, amount));

/** @type {(...sentences: (string | false | 0 | null | undefined)[]) => string} */
export const sentences = (...all) => all.filter(Boolean).join(" ");
