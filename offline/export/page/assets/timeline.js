"use strict";
// The timeline: which functions ran when, and what each lane was doing. timeline_data.cpp encodes the cells.

const ACTIVITIES = [...profile.timeline.activities.map(({ name }) => name), "off-cpu"];
const CELL_COLOURS = [...profile.timeline.activities.map(activityColour), "off-cpu"];
const CELL_SIZE = ACTIVITIES.length;
const CELL_ZERO = "?".charCodeAt(0);
const SHARE_STEPS = 25;

class Timeline {
  #mode = selectById("timeline-mode");
  #data = profile.timeline;

  constructor() {
    const { functions, columns } = this.#data;
    this.names = [...functions.map((id) => fitName(profile.functions[id].name, LABEL_LETTERS)), "other functions"];
    this.colours = [...functions.map((_, at) => `series-${at}`), "series-other"];
    showLegend(
      byId("phase-legend"),
      this.names.map((name, at) => [name, `var(--${this.colours[at]})`]),
    );
    byId("phase-label").textContent = `all ${profile.lanes.kind}s`;
    new Grid({
      canvas: canvasById("phase-cells"),
      lanesAlong: null,
      steps: columns,
      paint: (context, width, height) => this.#paintPhases(context, width, height),
      read: (_, column) => this.#readPhase(column),
    });
    const lanes = new Grid({
      canvas: styled(canvasById("timeline-cells"), { height: `${clamp(laneCount * 40, 40, 400)}px` }),
      lanesAlong: "y",
      steps: columns,
      paint: (context, width, height) => this.#paintLanes(context, width, height),
      read: (lane, column) => this.#readCell(lane, column),
    });
    this.#mode.addEventListener("change", () => lanes.repaint());
  }

  /**
   * The shares of ACTIVITIES and the busiest function, or null where nothing was measured.
   * @type {(lane: number, column: number) => {shares: number[], busiest: number} | null}
   */
  #cell(lane, column) {
    /** @type {(at: number) => number} */
    const digit = (at) => this.#data.cells[lane].charCodeAt(column * CELL_SIZE + at) - CELL_ZERO;
    const busiest = digit(CELL_SIZE - 1) - 1;
    if (busiest < 0) return null;
    /** @type {(at: number) => number} */
    const runningSum = (at) => (at < 0 ? 0 : at < CELL_SIZE - 1 ? digit(at) : SHARE_STEPS);
    return { shares: ACTIVITIES.map((_, at) => runningSum(at) - runningSum(at - 1)), busiest };
  }

  /**
   * How much of each colour the lanes of a band have in a column.
   * @type {(band: number[], column: number, byActivity: boolean) => number[]}
   */
  #weights([first, end], column, byActivity) {
    const weights = new Array(byActivity ? ACTIVITIES.length : this.colours.length).fill(0);
    for (let lane = first; lane < end; ++lane) {
      const cell = this.#cell(lane, column);
      if (cell && byActivity) cell.shares.forEach((share, at) => (weights[at] += share));
      if (cell && !byActivity) weights[cell.busiest] += 1;
    }
    return weights;
  }

  /**
   * Stacks the colours from the bottom where there is room, and mixes them where there isn't.
   * @type {(context: CanvasRenderingContext2D, x: number[], y: number[], colours: string[], weights: number[]) => void}
   */
  #paintCell(context, [left, width], [top, height], colours, weights) {
    const whole = sum(weights);
    if (whole === 0) return;
    if (height < 8) {
      context.fillStyle = blend(colours, weights);
      context.fillRect(left, top, width, height);
      return;
    }
    let below = 0;
    weights.forEach((weight, at) => {
      const [from, to] = [below, (below += weight)].map((edge) => Math.round((height * edge) / whole));
      context.fillStyle = solid(colours[at]);
      context.fillRect(left, top + height - to, width, to - from);
    });
  }

  /** @type {(context: CanvasRenderingContext2D, width: number, height: number) => void} */
  #paintPhases(context, width, height) {
    this.#data.phases.forEach((amounts, column) => {
      this.#paintCell(context, cellSpan(column, this.#data.columns, width), [0, height], this.colours, amounts);
    });
  }

  /** @type {(context: CanvasRenderingContext2D, width: number, height: number) => void} */
  #paintLanes(context, width, height) {
    const byActivity = this.#mode.value === "activity";
    const colours = byActivity ? CELL_COLOURS : this.colours;
    const bands = laneBands(height);
    const seen = new Set();
    bands.forEach((band, at) => {
      const [top, size] = cellSpan(at, bands.length, height);
      const row = [top, size > 12 ? size - 3 : size];
      for (let column = 0; column < this.#data.columns; ++column) {
        const weights = this.#weights(band, column, byActivity);
        weights.forEach((weight, index) => weight > 0 && seen.add(index));
        this.#paintCell(context, cellSpan(column, this.#data.columns, width), row, colours, weights);
      }
    });
    const legend = colours.map((name, at) => [(byActivity ? ACTIVITIES : this.names)[at], `var(--${name})`]);
    showLegend(
      byId("timeline-legend"),
      legend.filter((_, at) => seen.has(at)),
    );
    this.#showAxes(width, height);
  }

  /** @type {(width: number, height: number) => void} */
  #showAxes(width, height) {
    const { start, step, columns } = this.#data;
    const length = step * columns;
    const interval = roundStep((length * 90) / width);
    const labels = [];
    for (let tick = Math.ceil(start / interval); tick * interval <= start + length; ++tick) {
      const label = element("span", {}, `${Number((tick * interval).toPrecision(6))} s`);
      labels.push(styled(label, { left: `${(100 * (tick * interval - start)) / length}%` }));
    }
    byId("timeline-axis").replaceChildren(...labels);
    byId("timeline-lanes").replaceChildren(...laneLabels(height / 20, "top"));
    const hint = describeLaneRange("Drag up or down to zoom.");
    byId("timeline-status").textContent = `Shares of the time measured in each ${formatSeconds(step)}. ${hint}`;
  }

  /** @type {(column: number) => string} */
  #period(column) {
    const { start, step } = this.#data;
    return `${formatSeconds(start + column * step)} to ${formatSeconds(start + (column + 1) * step)}`;
  }

  /** @type {(names: string[], weights: number[]) => (string | false)[]} */
  #shares(names, weights) {
    return weights.map((weight, at) => weight > 0 && `${names[at]} ${Math.round((100 * weight) / sum(weights))}%`);
  }

  /** @type {(column: number) => void} */
  #readPhase(column) {
    showReadout(byId("timeline-readout"), this.#period(column), this.#shares(this.names, this.#data.phases[column]));
  }

  /** @type {(lane: number, column: number) => void} */
  #readCell(lane, column) {
    const cell = this.#cell(lane, column);
    const details = cell
      ? [...this.#shares(ACTIVITIES, cell.shares), `most time in ${this.names[cell.busiest]}`]
      : ["no samples"];
    showReadout(byId("timeline-readout"), describeLane(lane), [this.#period(column), ...details]);
  }
}
