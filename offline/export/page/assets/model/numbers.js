/** @type {(values: ArrayLike<number> & Iterable<number>) => number} */
export function sum(values) {
  let total = 0;
  for (let at = 0; at < values.length; ++at) total += values[at];
  return total;
}

/** @type {(values: ArrayLike<number>) => number} */
export function largest(values) {
  let most = 0;
  for (let at = 0; at < values.length; ++at) most = values[at] > most ? values[at] : most;
  return most;
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(count: number) => number[]} */
export const upTo = (count) => Array.from({ length: count }, (_, at) => at);

/**
 * The indexes of up to `count` values above 0, from the greatest.
 * @type {(values: ArrayLike<number>, count: number) => number[]}
 */
export function greatest(values, count) {
  const indexes = [];
  for (let at = 0; at < values.length; ++at) if (values[at] > 0) indexes.push(at);
  return indexes.sort((a, b) => values[b] - values[a]).slice(0, count);
}

/**
 * The least of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
 * @type {(least: number) => number}
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * "0-3,8", from numbers in any order.
 * @type {(numbers: Iterable<number>) => string}
 */
export function numberList(numbers) {
  /** @type {number[][]} */
  const runs = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/**
 * Works out a value when it is first asked for.
 * @type {<Value>(make: () => Value) => () => Value}
 */
export function lazy(make) {
  /** @type {[ReturnType<typeof make>] | undefined} */
  let made;
  return () => (made ??= [make()])[0];
}
