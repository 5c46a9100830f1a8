// A metric by owner, column of time and key, as cube.cpp wrote it.

import { largest, lazy } from "model/numbers.js";
import { columnCount, isAllTime, unpack } from "model/profile.js";

/** @param {LayerData} layer */
function cellsOf(layer) {
  const counts = unpack(layer.counts);
  const amounts = unpack(layer.amounts);
  const squares = unpack(layer.weights);
  const keyGaps = unpack(layer.keys);
  const keys = new Int32Array(keyGaps.length);
  const starts = new Int32Array(counts.length + 1);
  let weightCode = 0;
  let weight = 1;
  for (let run = 0, cell = 0; run < counts.length; ++run) {
    starts[run + 1] = cell + counts[run];
    for (let key = 0; cell < starts[run + 1]; ++cell) {
      keys[cell] = key += keyGaps[cell];
      amounts[cell] *= layer.unit;
      if (squares[cell] !== 0) weight = Math.exp((weightCode += squares[cell]) / 200);
      squares[cell] = amounts[cell] * weight;
    }
  }
  return { starts, keys, amounts, squares, tally: emptyTally(largest(keys) + 1) };
}

/**
 * Sums by key, and the first `count` of `keys` have one. It is reused, since each of 10,000 ranks needs one in turn.
 * @param {number} size
 */
function emptyTally(size) {
  const [amounts, squares] = [new Float64Array(size), new Float64Array(size)];
  return { count: 0, keys: new Int32Array(size), has: new Uint8Array(size), amounts, squares };
}

/** @type {(cells: ReturnType<typeof cellsOf>, first: number, end: number) => void} */
function addToTally({ keys, amounts, squares, tally }, first, end) {
  for (let cell = first; cell < end; ++cell) {
    const key = keys[cell];
    if (!tally.has[key]) tally.keys[tally.count++] = key;
    tally.has[key] = 1;
    tally.amounts[key] += amounts[cell];
    tally.squares[key] += squares[cell];
  }
}

export class Cube {
  /** @param {CubeData} data */
  constructor(data) {
    this.layers = (data ?? []).map((layer) => ({ ...layer, cells: lazy(() => cellsOf(layer)) }));
    this.isExact = this.layers.length <= 1 && !this.layers[0]?.trimmed;
  }

  /** @param {Part} part */
  layerFor(part) {
    return this.layers.find(({ byOwner, byColumn }) => (byOwner || part.groups) && (byColumn || isAllTime(part)));
  }

  /**
   * False where the page had no room for it by owner and by time at once.
   * @param {Part} part
   */
  has(part) {
    return this.layers.length === 0 || Boolean(this.layerFor(part));
  }

  /**
   * A holder's cells in a span of columns are neighbours.
   * @type {(part: Part, take: (cells: ReturnType<typeof cellsOf>, first: number, end: number) => void) => void}
   */
  #eachRun(part, take) {
    const layer = this.layerFor(part);
    if (!layer) return;
    const cells = layer.cells();
    const columns = layer.byColumn ? columnCount : 1;
    const first = layer.byColumn ? part.first : 0;
    const end = layer.byColumn ? part.end : 1;
    for (const holder of layer.byOwner ? part.owners : (part.groups ?? []))
      take(cells, cells.starts[holder * columns + first], cells.starts[holder * columns + end]);
  }

  /**
   * Visits each key once, with its sums. An amount that was measured without sampling has squares that mean nothing.
   * @param {Part} part
   * @param {Visit} visit It must not visit this cube.
   * @param {Uint8Array} [kept] By key.
   */
  visit(part, visit, kept) {
    const tally = this.layerFor(part)?.cells().tally;
    if (!tally) return;
    this.#eachRun(part, addToTally);
    for (let at = 0; at < tally.count; ++at) {
      const key = tally.keys[at];
      if (!kept || kept[key]) visit(key, tally.amounts[key], tally.squares[key]);
      tally.has[key] = tally.amounts[key] = tally.squares[key] = 0;
    }
    tally.count = 0;
  }

  /** @type {(part: Part, keyCount: number) => {amounts: Float64Array, squares: Float64Array}} */
  tallies(part, keyCount) {
    const [amounts, squares] = [new Float64Array(keyCount), new Float64Array(keyCount)];
    this.visit(part, (key, amount, square) => {
      amounts[key] = amount;
      squares[key] = square;
    });
    return { amounts, squares };
  }

  /** @type {(part: Part, keyCount: number) => Float64Array} */
  sums(part, keyCount) {
    return this.tallies(part, keyCount).amounts;
  }

  /**
   * Adds each amount to `sums`, at its key's class. A key whose class is -1 is left out.
   * @type {(part: Part, classOfKey: Int32Array, sums: Float64Array) => Float64Array}
   */
  addByClass(part, classOfKey, sums) {
    this.#eachRun(part, ({ keys, amounts }, first, end) => {
      for (let cell = first; cell < end; ++cell) {
        const at = classOfKey[keys[cell]];
        if (at >= 0) sums[at] += amounts[cell];
      }
    });
    return sums;
  }

  /**
   * For a cube of levels, which has one layer.
   * @type {(owner: number, column: number) => number}
   */
  levelAt(owner, column) {
    if (this.layers.length === 0) return 0;
    const { starts, amounts } = this.layers[0].cells();
    const run = owner * columnCount + column;
    let level = 0;
    for (let cell = starts[run]; cell < starts[run + 1]; ++cell) level += amounts[cell];
    return level;
  }
}
