// One axis of a chart: its items, those that the zoom shows, and how they share the pixels.

import { formatMoment } from "model/format.js";
import { clamp, roundStep } from "model/numbers.js";
import { columnCount, profile } from "model/profile.js";
import { state } from "model/state.js";
import { element, styled } from "widgets/elements.js";

/** @typedef {Span & {from: number, size: number}} Band Neighbouring items, and their whole pixels. */

export class Axis {
  /**
   * @param {object} axis
   * @param {() => number} axis.count
   * @param {import("model/state.js").StateKey} [axis.zoomKey]
   * @param {number} [axis.leastPixels] Narrower items share a band.
   * @param {(item: number) => number} [axis.startOf] In any unit. By default, items are equally wide.
   */
  constructor({ count, zoomKey, leastPixels = 2, startOf = (item) => item }) {
    this.count = count;
    this.zoomKey = zoomKey;
    this.leastPixels = leastPixels;
    this.startOf = startOf;
  }

  /** @returns {Span} */
  shown() {
    const [first, end] = (this.zoomKey ? state[this.zoomKey] : "").split("-").map((text) => parseInt(text));
    return first >= 0 && first < end && end <= this.count() ? { first, end } : { first: 0, end: this.count() };
  }

  /**
   * Where an item starts, as a share of the chart's length.
   * @type {(item: number) => number}
   */
  shareAt(item) {
    const { first, end } = this.shown();
    return (this.startOf(item) - this.startOf(first)) / (this.startOf(end) - this.startOf(first));
  }

  /** @type {(pixels: number) => Band[]} */
  bands(pixels) {
    const { first, end } = this.shown();
    const scale = pixels / (this.startOf(end) - this.startOf(first));
    /** @type {Band[]} */
    const bands = [];
    for (let item = first; item < end; ++item) {
      const to = Math.round((this.startOf(item + 1) - this.startOf(first)) * scale);
      const last = bands.at(-1);
      const from = last ? last.from + last.size : 0;
      // The last few items must not be left without a pixel.
      if (last && (last.size < this.leastPixels || pixels - from < this.leastPixels))
        Object.assign(last, { end: item + 1, size: to - last.from });
      else bands.push({ first: item, end: item + 1, from, size: to - from });
    }
    return bands;
  }

  /**
   * The changes to the state that show `size` items from `first` on, as nearly as there are any.
   * @type {(first: number, size: number) => Partial<import("model/state.js").State>}
   */
  showing(first, size) {
    size = clamp(Math.round(size), 1, this.count());
    first = clamp(Math.round(first), 0, this.count() - size);
    return this.zoomKey ? { [this.zoomKey]: size === this.count() ? "" : `${first}-${first + size}` } : {};
  }

  /**
   * The item stays about where it is.
   * @type {(item: number, factor: number) => Partial<import("model/state.js").State>}
   */
  zoomedAt(item, factor) {
    const { first, end } = this.shown();
    const size = Math.ceil((end - first) * factor);
    return this.showing(clamp(item + 0.5 - (item + 0.5 - first) * factor, item + 1 - size, item), size);
  }

  /**
   * At most `limit` labels, at round items' middles along the CSS property `side`.
   * @type {(limit: number, side: string, labelOf: (item: number) => Node | string) => HTMLElement[]}
   */
  labels(limit, side, labelOf) {
    const { first, end } = this.shown();
    const step = roundStep(Math.max(1, (end - first) / Math.max(limit, 1)));
    const labels = [];
    for (let item = Math.ceil(first / step) * step; item < end; item += step)
      labels.push(styled(element("span", {}, labelOf(item)), { [side]: `${100 * this.shareAt(item + 0.5)}%` }));
    return labels;
  }
}

const { edges } = profile;

/** Every chart over time has this one. */
export const timeAxis = new Axis({
  count: () => columnCount,
  zoomKey: "timeZoom",
  leastPixels: 5,
  startOf: (column) => edges[column],
});

/** @type {(columns: Span) => string} */
export const describePeriod = ({ first, end }) => `${formatMoment(edges[first])} to ${formatMoment(edges[end])} s`;

/** @type {(pixels: number) => HTMLElement[]} */
export function timeLabels(pixels) {
  const { first, end } = timeAxis.shown();
  const length = edges[end] - edges[first];
  const step = roundStep((length * 90) / pixels);
  const labels = [];
  for (let tick = Math.ceil(edges[first] / step); tick * step <= edges[end]; ++tick) {
    const label = element("span", {}, `${Number((tick * step).toPrecision(6))} s`);
    labels.push(styled(label, { left: `${(100 * (tick * step - edges[first])) / length}%` }));
  }
  return labels;
}
