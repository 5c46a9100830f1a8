// A canvas of cells that the pointer and the keys can read, zoom and select from.

import { clamp } from "model/numbers.js";
import { amend, change, watch } from "model/state.js";
import { byId, onKeys, onNewWidth } from "widgets/elements.js";
import { addChart } from "widgets/keys.js";
import { onNewTheme, solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Axis} Axis */
/** @typedef {import("widgets/axis.js").Band} Band */
/** @typedef {import("model/state.js").StateKey} StateKey */
/** @typedef {[x: number, y: number]} Place In pixels. */

/**
 * @typedef {object} Chart
 * @property {string} id Of its canvas.
 * @property {[Axis, Axis]} axes
 * @property {StateKey[]} keys Those that its picture depends on, besides its zoom.
 * @property {(context: CanvasRenderingContext2D, columns: Band[], rows: Band[]) => void} paint
 * @property {(column: Band, row: Band, height: number) => void} read Describes a cell. The height is a share.
 * @property {(columns: Span | undefined, rows: Span | undefined) => void} [choose] After a drag along either axis.
 * @property {(column: Band, row: Band) => void} [click]
 * @property {() => number} [height] In pixels, where the style doesn't say.
 * @property {() => (Axis)[]} [zoomedAxes] By default, both.
 * @property {{keys: StateKey[], isSelected: ((band: Band) => boolean)[]}} [selection] By axis. The rest is veiled.
 */

/** By axis. A hand that drags along the time strays up and down. */
const LEAST_DRAG = [4, 14];

/** @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

export class Grid {
  #chart;
  #canvas;
  #picture = document.createElement("canvas");
  /** @type {Band[][]} By axis. */
  #bands = [[], []];
  /** @type {Place | undefined} */
  #cursor;
  /** @type {Place | undefined} Where a drag began. */
  #anchor;

  /** @param {Chart} chart */
  constructor(chart) {
    this.#chart = chart;
    this.#canvas = /** @type {HTMLCanvasElement} */ (byId(chart.id));
    const zoomKeys = chart.axes.flatMap(({ zoomKey }) => zoomKey ?? []);
    watch([...chart.keys, ...zoomKeys], () => this.#repaint());
    watch(chart.selection?.keys ?? [], () => this.#showMarks());
    onNewWidth(this.#canvas, () => this.#repaint());
    onNewTheme(() => this.#repaint());
    addChart({ node: this.#canvas, zoomKeys, zoom: (factor) => this.#zoom(factor) });
    this.#listenToPointer();
    this.#listenToKeys();
  }

  #repaint() {
    if (this.#chart.height) this.#canvas.style.height = `${this.#chart.height()}px`;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    for (const canvas of [this.#canvas, this.#picture]) {
      canvas.width = Math.max(Math.round(width * devicePixelRatio), 1);
      canvas.height = Math.max(Math.round(height * devicePixelRatio), 1);
      contextOf(canvas).scale(devicePixelRatio, devicePixelRatio);
    }
    this.#bands = [width, height].map((pixels, axis) => this.#chart.axes[axis].bands(pixels));
    const context = Object.assign(contextOf(this.#picture), {
      font: "12px system-ui, sans-serif",
      textAlign: "center",
    });
    this.#chart.paint(context, this.#bands[0], this.#bands[1]);
    this.#moveTo(this.#cursor);
  }

  /** @type {(axis: number, place: Place) => Band} */
  #bandAt(axis, place) {
    return this.#bands[axis].findLast(({ from }) => from <= place[axis]) ?? this.#bands[axis][0];
  }

  /**
   * By axis: the bands from the anchor to the cursor, if the drag went along it.
   * @returns {(Band | undefined)[]}
   */
  #dragged() {
    const [anchor, cursor] = [this.#anchor, this.#cursor];
    return [0, 1].map((axis) => {
      if (!anchor || !cursor || Math.abs(anchor[axis] - cursor[axis]) < LEAST_DRAG[axis]) return undefined;
      const [low, high] = [this.#bandAt(axis, anchor), this.#bandAt(axis, cursor)].sort((a, b) => a.from - b.from);
      return { first: low.first, end: high.end, from: low.from, size: high.from + high.size - low.from };
    });
  }

  #finishDrag() {
    const [columns, rows] = this.#dragged();
    const cursor = this.#anchor && this.#cursor;
    this.#anchor = undefined;
    if (columns || rows) this.#chart.choose?.(columns, rows);
    else if (cursor) this.#chart.click?.(this.#bandAt(0, cursor), this.#bandAt(1, cursor));
    this.#showMarks();
  }

  #listenToPointer() {
    /** @type {(event: PointerEvent) => Place} */
    const placeOf = ({ clientX, clientY }) => {
      const { left, top } = this.#canvas.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };
    this.#canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#canvas.setPointerCapture(event.pointerId);
      this.#moveTo((this.#anchor = placeOf(event)));
    });
    this.#canvas.addEventListener("pointermove", (event) => this.#moveTo(placeOf(event)));
    this.#canvas.addEventListener("pointerup", () => this.#finishDrag());
    this.#canvas.addEventListener("pointercancel", () => (this.#anchor = undefined));
    // Scrolling moves the chart from under a resting pointer, which must not take the keyboard's place away.
    this.#canvas.addEventListener(
      "pointerleave",
      () => this.#canvas.matches(":focus-visible") || this.#moveTo(undefined),
    );
    this.#canvas.addEventListener(
      "blur",
      () => this.#canvas.matches(":hover") || this.#moveTo((this.#anchor = undefined)),
    );
  }

  #listenToKeys() {
    /** @type {(axis: number, way: number) => (event: KeyboardEvent) => void} */
    const arrow = (axis, way) => (event) => this.#step(axis, way * (event.shiftKey ? 10 : 1));
    onKeys(this.#canvas, {
      ArrowLeft: arrow(0, -1),
      ArrowRight: arrow(0, 1),
      ArrowUp: arrow(1, -1),
      ArrowDown: arrow(1, 1),
      " ": () => (this.#anchor = this.#cursor),
      Enter: () => {
        this.#anchor ??= this.#cursor;
        this.#finishDrag();
      },
    });
    this.#canvas.addEventListener("focus", () => this.#cursor || this.#step(0, 0));
  }

  /**
   * Moves the cursor by bands, and a zoomed chart along with it at its edge.
   * @type {(axis: number, bands: number) => void}
   */
  #step(axis, bands) {
    const all = this.#bands[axis];
    if (all.length === 0) return;
    const place = /** @type {Place} */ ([...(this.#cursor ?? [0, 0])]);
    const wanted = all.indexOf(this.#bandAt(axis, place)) + bands;
    const band = all[clamp(wanted, 0, all.length - 1)];
    const { first, end } = this.#chart.axes[axis].shown();
    if (!all[wanted]) amend(this.#chart.axes[axis].showing(first + bands * (band.end - band.first), end - first));
    place[axis] = band.from + band.size / 2;
    this.#moveTo(place);
  }

  /** @param {number} factor */
  #zoom(factor) {
    const place = this.#cursor ?? [0, 0];
    const axes = (factor < 1 && this.#chart.zoomedAxes?.()) || this.#chart.axes;
    const changes = axes.map((axis) => {
      const { first, end } = this.#bandAt(this.#chart.axes.indexOf(axis), place);
      return axis.zoomedAt(Math.floor((first + end - 1) / 2), factor);
    });
    change(Object.assign({ at: this.#canvas.closest("section")?.id }, ...changes));
  }

  /** @param {Place | undefined} cursor */
  #moveTo(cursor) {
    this.#cursor = this.#bands.every((bands) => bands.length > 0) ? cursor : undefined;
    if (cursor && this.#cursor)
      this.#chart.read(this.#bandAt(0, cursor), this.#bandAt(1, cursor), 1 - cursor[1] / this.#canvas.clientHeight);
    this.#showMarks();
  }

  #showMarks() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const context = contextOf(this.#canvas);
    context.clearRect(0, 0, width, height);
    context.drawImage(this.#picture, 0, 0, width, height);
    const [columns, rows] = this.#bands.map((bands, axis) =>
      bands.filter((band) => this.#chart.selection?.isSelected[axis]?.(band) === false),
    );
    context.beginPath();
    for (const { from, size } of columns) context.rect(from, 0, size, height);
    for (const { from, size } of rows) context.rect(0, from, width, size);
    Object.assign(context, { fillStyle: solid("card"), globalAlpha: 0.7 }).fill();
    Object.assign(context, { strokeStyle: solid("text"), globalAlpha: 1, lineWidth: 1.5 });
    const cursor = this.#cursor;
    if (!cursor) return;
    const dragged = this.#chart.choose ? this.#dragged() : [];
    const [across = { from: 0, size: width }, down = { from: 0, size: height }] = dragged.some(Boolean)
      ? dragged
      : [0, 1].map((axis) => this.#bandAt(axis, cursor));
    context.strokeRect(across.from + 0.5, down.from + 0.5, across.size - 1, down.size - 1);
  }
}
