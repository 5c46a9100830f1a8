"use strict";
// A canvas of cells that pointer and keys can read and zoom. One axis is lanes; the other is functions or time.

/** @typedef {{lane: number, step: number}} Cursor */

/** @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

class Grid {
  /** @type {Cursor | null} */
  #cursor = null;
  /** @type {number | null} */
  #dragStart = null;
  #picture = document.createElement("canvas");

  /**
   * @param {object} chart
   * @param {HTMLCanvasElement} chart.canvas
   * @param {"x" | "y" | null} chart.lanesAlong Null for a single row.
   * @param {number} chart.steps How many cells the other axis has.
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} chart.paint
   * @param {(lane: number, step: number) => void} chart.read Describes a cell.
   * @param {(first: number, end: number, step: number) => number} [chart.pick] One of the lanes that share a pixel.
   */
  constructor({ canvas, lanesAlong, steps, paint, read, pick = (first) => first }) {
    this.canvas = canvas;
    this.lanesAlong = lanesAlong;
    this.steps = steps;
    this.paint = paint;
    this.read = read;
    this.pick = pick;
    new ResizeObserver(() => this.repaint()).observe(canvas);
    theme.onChange(() => this.repaint());
    if (lanesAlong) laneRange.onChange(() => this.repaint());
    this.#listenToPointer();
    this.#listenToKeys();
  }

  repaint() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === 0 || height === 0) return;
    for (const canvas of [this.canvas, this.#picture]) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      contextOf(canvas).scale(devicePixelRatio, devicePixelRatio);
    }
    this.paint(contextOf(this.#picture), width, height);
    this.#showCursor();
  }

  get #range() {
    return this.lanesAlong ? laneRange.value : { first: 0, end: 1 };
  }

  /**
   * Swaps a (lanes, steps) pair to (x, y), and back.
   * @type {(a: number, b: number) => [number, number]}
   */
  #turn(a, b) {
    return this.lanesAlong === "x" ? [a, b] : [b, a];
  }

  /** @type {(event: PointerEvent) => Cursor} */
  #cellAt(event) {
    const box = this.canvas.getBoundingClientRect();
    const [along, across] = this.#turn(event.clientX - box.left, event.clientY - box.top);
    const [length, breadth] = this.#turn(box.width, box.height);
    const step = clamp(Math.floor((across / breadth) * this.steps), 0, this.steps - 1);
    const bands = this.lanesAlong ? laneBands(length) : [[0, 1]];
    const [first, end] = bands[clamp(Math.floor((along / length) * bands.length), 0, bands.length - 1)];
    return { lane: this.pick(first, end, step), step };
  }

  #listenToPointer() {
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.#dragStart = this.#cellAt(event).lane;
      this.#moveTo(this.#cellAt(event));
    });
    this.canvas.addEventListener("pointermove", (event) => this.#moveTo(this.#cellAt(event)));
    this.canvas.addEventListener("pointerup", () => {
      const dragged = this.#dragged();
      this.#dragStart = null;
      if (dragged) showLanes(dragged.first, dragged.count);
    });
    this.canvas.addEventListener("pointercancel", () => (this.#dragStart = null));
    // Scrolling moves the chart from under a resting pointer, which must not take the keyboard's place away.
    this.canvas.addEventListener("pointerleave", () => {
      if (!this.canvas.matches(":focus-visible")) this.#moveTo(null);
    });
    this.canvas.addEventListener("blur", () => this.#moveTo(null));
  }

  #dragged() {
    const lane = this.#cursor?.lane;
    if (lane === undefined || this.#dragStart === null || lane === this.#dragStart) return null;
    return { first: Math.min(lane, this.#dragStart), count: Math.abs(lane - this.#dragStart) + 1 };
  }

  #listenToKeys() {
    /** @type {(x: number, y: number) => (event: KeyboardEvent) => void} */
    const arrow = (x, y) => (event) => {
      const stride = event.shiftKey ? 10 : 1;
      this.#step(...this.#turn(x * stride, y * stride));
    };
    /** @type {(factor: number) => () => void} */
    const zoom = (factor) => () => {
      const { first, end } = laneRange.value;
      const count = (end - first) * factor;
      showLanes((this.#cursor?.lane ?? first) + 0.5 - count / 2, count);
    };
    onKeys(this.canvas, {
      ArrowLeft: arrow(-1, 0),
      ArrowRight: arrow(1, 0),
      ArrowUp: arrow(0, -1),
      ArrowDown: arrow(0, 1),
      "+": zoom(0.25),
      "=": zoom(0.25),
      "-": zoom(4),
      Escape: () => laneRange.set(allLanes),
    });
    this.canvas.addEventListener("focus", () => this.#step(0, 0));
  }

  /**
   * Moves the cursor, and the shown lanes along with it at their edge.
   * @type {(lanes: number, steps: number) => void}
   */
  #step(lanes, steps) {
    const { first, end } = this.#range;
    const from = this.#cursor ?? { lane: first, step: 0 };
    const lane = this.lanesAlong ? clamp(from.lane + lanes, 0, laneCount - 1) : 0;
    if (lane < first || lane >= end) showLanes(lane < first ? lane : lane + 1 - (end - first), end - first);
    this.#moveTo({ lane, step: clamp(from.step + steps, 0, this.steps - 1) });
  }

  /** @type {(cursor: Cursor | null) => void} */
  #moveTo(cursor) {
    this.#cursor = cursor;
    if (cursor) this.read(cursor.lane, cursor.step);
    this.#showCursor();
  }

  #showCursor() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const context = contextOf(this.canvas);
    context.clearRect(0, 0, width, height);
    context.drawImage(this.#picture, 0, 0, width, height);
    if (!this.#cursor) return;
    const [length, breadth] = this.#turn(width, height);
    const laneSize = length / (this.#range.end - this.#range.first);
    const stepSize = breadth / this.steps;
    const dragged = this.#dragged();
    const along = ((dragged?.first ?? this.#cursor.lane) - this.#range.first) * laneSize;
    const corner = this.#turn(along + 0.5, (dragged ? 0 : this.#cursor.step * stepSize) + 0.5);
    const size = this.#turn(Math.max((dragged?.count ?? 1) * laneSize - 1, 2), (dragged ? breadth : stepSize) - 1);
    Object.assign(context, { strokeStyle: solid("text"), lineWidth: 1.5 });
    context.strokeRect(...corner, ...size);
  }
}

/**
 * The whole-pixel start and size of cell `index`, when `count` cells share `length`.
 * @type {(index: number, count: number, length: number) => number[]}
 */
function cellSpan(index, count, length) {
  const start = Math.round((index * length) / count);
  return [start, Math.round(((index + 1) * length) / count) - start];
}
