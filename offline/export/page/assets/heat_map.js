"use strict";
// The heat map: what each lane spent in each of the costliest functions.

const HEAT_ROW_HEIGHT = 22;
const NARROWEST_LABELLED_CELL = 64;

/** @typedef {Profile["heat"][number] & {means: number[]}} HeatRow Means are by step. */

class HeatMap {
  #metric = profile.metrics[profile.metric];
  #mode = selectById("heat-mode");

  constructor() {
    /** @type {HeatRow[]} */
    this.rows = profile.heat.map((row) => {
      const means = profile.lanes.stepStarts.map((first, step, starts) => {
        const measured = row.amounts.slice(first, starts[step + 1]).filter((amount) => amount !== null);
        return sum(measured) / (measured.length || 1);
      });
      return { ...row, means };
    });
    /** @type {(measure: (row: HeatRow, lane: number) => number) => number} */
    const overRows = (measure) =>
      largest(this.rows.map((row) => largest(row.amounts.map((_, lane) => measure(row, lane)))));
    this.most = overRows((row, lane) => row.amounts[lane] ?? 0);
    // The floor keeps a balanced job pale, where its noise would otherwise fill the scale.
    this.widest = Math.max(
      overRows((row, lane) => Math.abs(this.#excess(row, lane))),
      0.2 * largest(this.rows[0].means),
      1,
    );
    if (laneCount === profile.lanes.stepStarts.length) this.#mode.value = "amount";
    this.#showFunctions();
    const grid = new Grid({
      canvas: styled(canvasById("heat-cells"), { height: `${this.rows.length * HEAT_ROW_HEIGHT}px` }),
      lanesAlong: "x",
      steps: this.rows.length,
      paint: (context, width) => this.#paint(context, width),
      read: (lane, step) => this.#read(lane, this.rows[step]),
      pick: (first, end, step) => this.#mostUnusual(first, end, this.rows[step]),
    });
    this.#mode.addEventListener("change", () => grid.repaint());
    this.#read(this.#mostUnusual(0, laneCount, this.rows[0]), this.rows[0]);
  }

  #showFunctions() {
    const buttons = this.rows.map((row) => {
      const { name } = profile.functions[row.function];
      const button = element(
        "button",
        { title: name, onclick: () => showSourceOf(row.function) },
        fitName(name, LABEL_LETTERS),
      );
      chosenFunction.onChange(() => button.classList.toggle("chosen", chosenFunction.value === row.function));
      return button;
    });
    byId("heat-functions").replaceChildren(...buttons);
  }

  /**
   * Over the mean of the lane's own step.
   * @type {(row: HeatRow, lane: number) => number}
   */
  #excess(row, lane) {
    const amount = row.amounts[lane];
    return amount === null ? 0 : amount - row.means[stepOfLane[lane]];
  }

  /**
   * A pixel shows the lane furthest from the mean, so one slow rank among thousands is still seen.
   * @type {(first: number, end: number, row: HeatRow) => number}
   */
  #mostUnusual(first, end, row) {
    let found = first;
    for (let lane = first + 1; lane < end; ++lane) {
      if (Math.abs(this.#excess(row, lane)) > Math.abs(this.#excess(row, found))) found = lane;
    }
    return found;
  }

  /** @type {(row: HeatRow, lane: number) => string} */
  #fill(row, lane) {
    const amount = row.amounts[lane];
    if (amount === null) return solid("card");
    const strength = this.#mode.value === "amount" ? amount / (this.most || 1) : this.#excess(row, lane) / this.widest;
    return blend([strength < 0 ? "below" : "above", "level"], [Math.abs(strength), 1 - Math.abs(strength)]);
  }

  /** @type {(context: CanvasRenderingContext2D, width: number) => void} */
  #paint(context, width) {
    const bands = laneBands(width);
    const gap = width / bands.length > 8 ? 2 : 0;
    Object.assign(context, { font: `12px ${getComputedStyle(document.body).fontFamily}`, textAlign: "center" });
    this.rows.forEach((row, at) => {
      bands.forEach(([first, end], band) => {
        const lane = this.#mostUnusual(first, end, row);
        const amount = row.amounts[lane];
        const [left, size] = cellSpan(band, bands.length, width);
        context.fillStyle = this.#fill(row, lane);
        context.fillRect(left, at * HEAT_ROW_HEIGHT, size - gap, HEAT_ROW_HEIGHT - 2);
        if (size < NARROWEST_LABELLED_CELL) return;
        context.fillStyle = solid("text");
        const label = amount === null ? "–" : formatAmount(this.#metric, amount);
        context.fillText(label, left + size / 2, at * HEAT_ROW_HEIGHT + 14);
      });
    });
    this.#showScale(width);
  }

  /** @type {(width: number) => void} */
  #showScale(width) {
    const byAmount = this.#mode.value === "amount";
    const limit = formatAmount(this.#metric, byAmount ? this.most : this.widest);
    byId("heat-low").textContent = byAmount ? "0" : `−${limit}`;
    byId("heat-high").textContent = byAmount ? limit : `+${limit}`;
    const stops = `${byAmount ? "" : "var(--below), "}var(--level), var(--above)`;
    byId("heat-ramp").style.background = `linear-gradient(to right, ${stops})`;
    const shortNames = profile.lanes.kind === "rank" && profile.lanes.stepStarts.length === 1;
    byId("heat-axis").replaceChildren(...laneLabels(width / (shortNames ? 80 : 150), "left"));
    const hint = describeLaneRange("Drag to zoom.");
    byId("heat-status").textContent = `Self ${this.#metric.name} of each ${profile.lanes.kind}. ${hint}`;
  }

  /** @type {(lane: number, row: HeatRow) => void} */
  #read(lane, row) {
    const amount = row.amounts[lane];
    const mean = row.means[stepOfLane[lane]];
    const whose = row.means.length > 1 ? "its step's" : "the";
    const times = `times ${whose} mean of ${formatAmount(this.#metric, mean)}`;
    showReadout(byId("heat-readout"), profile.functions[row.function].name, [
      describeLane(lane),
      amount === null ? "not measured" : formatAmount(this.#metric, amount),
      amount !== null && laneCount > 1 && mean > 0 && `${(amount / mean).toFixed(2)} ${times}`,
    ]);
  }
}
