"use strict";
// The matrix of ranks: the bytes that each row's ranks sent to each column's.

const MATRIX_SIDE = 640;
const WIDEST_MATRIX_CELL = 96;

class RankMatrix {
  #canvas = canvasById("matrix-cells");
  #scale = selectById("matrix-scale");
  /** @type {{from: number, to: number} | null} */
  #cursor = null;

  /** @param {MatrixData} data */
  constructor(data) {
    this.data = data;
    this.size = data.bytes.length;
    const cells = data.bytes.flat();
    this.most = largest(cells);
    this.total = sum(cells);
    this.least = cells.reduce((least, bytes) => (bytes > 0 ? Math.min(least, bytes) : least), this.most);
    styled(byId("messages"), { "--side": `${Math.min(MATRIX_SIDE, this.size * WIDEST_MATRIX_CELL)}px` });
    this.#describe();
    new ResizeObserver(() => this.#paint()).observe(this.#canvas);
    theme.onChange(() => this.#paint());
    this.#scale.addEventListener("change", () => this.#paint());
    this.#listen();
    const busiest = cells.indexOf(this.most);
    this.#read(Math.floor(busiest / this.size), busiest % this.size);
  }

  #describe() {
    const { width, unpaired, step } = this.data;
    const sentences = [
      `Bytes from each ${width > 1 ? `group of ${width} ranks` : "rank"}, in rows, to each other.`,
      step !== null && `This is step ${step}, which sent most.`,
      unpaired > 0 && `${formatBytes(unpaired)} more had no one receiver, as in MPI_Allreduce.`,
    ];
    byId("matrix-status").textContent = sentences.filter(Boolean).join(" ");
  }

  #listen() {
    this.#canvas.addEventListener("pointermove", (event) => {
      const { top, left, width } = this.#canvas.getBoundingClientRect();
      const [from, to] = [event.clientY - top, event.clientX - left].map((at) => Math.floor((at / width) * this.size));
      this.#moveTo(from, to);
    });
    /** @type {(down: number, right: number) => (event?: KeyboardEvent) => void} */
    const move = (down, right) => (event) => {
      const stride = event?.shiftKey ? 10 : 1;
      this.#moveTo((this.#cursor?.from ?? 0) + down * stride, (this.#cursor?.to ?? 0) + right * stride);
    };
    onKeys(this.#canvas, {
      ArrowLeft: move(0, -1),
      ArrowRight: move(0, 1),
      ArrowUp: move(-1, 0),
      ArrowDown: move(1, 0),
    });
    this.#canvas.addEventListener("focus", () => move(0, 0)());
  }

  /** @type {(from: number, to: number) => void} */
  #moveTo(from, to) {
    const cursor = { from: clamp(from, 0, this.size - 1), to: clamp(to, 0, this.size - 1) };
    if (cursor.from === this.#cursor?.from && cursor.to === this.#cursor.to) return;
    this.#cursor = cursor;
    this.#read(cursor.from, cursor.to);
    this.#paint();
  }

  /** @type {(group: number) => string} */
  #nameOf(group) {
    const first = group * this.data.width;
    const last = Math.min(first + this.data.width, this.data.ranks) - 1;
    return first === last ? `rank ${first}` : `ranks ${first}-${last}`;
  }

  /** @type {(from: number, to: number) => void} */
  #read(from, to) {
    const bytes = this.data.bytes[from][to];
    const measured = this.data.measured[from];
    showReadout(byId("matrix-readout"), `${this.#nameOf(from)} to ${this.#nameOf(to)}`, [
      measured ? formatBytes(bytes) : bytes > 0 ? `at least ${formatBytes(bytes)}` : "not measured",
      bytes > 0 && `${formatShare(bytes / this.total)} of all`,
    ]);
  }

  /**
   * Any traffic at all is visible, so that a faint pattern is not taken for none.
   * @type {(from: number, to: number) => string}
   */
  #fill(from, to) {
    const bytes = this.data.bytes[from][to];
    if (bytes === 0) return solid(this.data.measured[from] ? "level" : "card");
    const logarithmic = this.#scale.value === "logarithmic" && this.least < this.most;
    const share = logarithmic ? Math.log(bytes / this.least) / Math.log(this.most / this.least) : bytes / this.most;
    return blend(["above", "level"], [0.1 + 0.9 * share, 0.9 - 0.9 * share]);
  }

  #paint() {
    const side = this.#canvas.clientWidth;
    this.#canvas.width = this.#canvas.height = Math.round(side * devicePixelRatio);
    const context = contextOf(this.#canvas);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `12px ${getComputedStyle(document.body).fontFamily}`, textAlign: "center" });
    const gap = side / this.size > 12 ? 2 : 0;
    /** @type {(from: number, to: number) => [number, number, number, number]} */
    const boxOf = (from, to) => {
      const [[top, height], [left, width]] = [from, to].map((index) => cellSpan(index, this.size, side));
      return [left, top, width - gap, height - gap];
    };
    this.data.bytes.forEach((row, from) => {
      row.forEach((bytes, to) => {
        const [left, top, width, height] = boxOf(from, to);
        context.fillStyle = this.#fill(from, to);
        context.fillRect(left, top, width, height);
        if (bytes === 0 || width < NARROWEST_LABELLED_CELL) return;
        context.fillStyle = solid("text");
        context.fillText(formatBytes(bytes), left + width / 2, top + height / 2 + 4);
      });
    });
    Object.assign(context, { strokeStyle: solid("text"), lineWidth: 1.5 });
    if (this.#cursor) context.strokeRect(...boxOf(this.#cursor.from, this.#cursor.to));
    byId("matrix-low").textContent = this.#scale.value === "linear" ? "0" : formatBytes(this.least);
    byId("matrix-high").textContent = formatBytes(this.most);
    byId("matrix-senders").replaceChildren(...this.#labels("from", side / 24, "top"));
    byId("matrix-receivers").replaceChildren(...this.#labels("to", side / 64, "left"));
  }

  /**
   * At most `limit` labels, placed along the CSS property `side`.
   * @type {(word: string, limit: number, side: string) => HTMLElement[]}
   */
  #labels(word, limit, side) {
    const step = 2 ** Math.ceil(Math.log2(Math.max(1, this.size / Math.max(limit, 1))));
    return Array.from({ length: Math.ceil(this.size / step) }, (_, at) => {
      const label = element("span", {}, `${word} ${at * step * this.data.width}`);
      return styled(label, { [side]: `${(100 * (at * step + 0.5)) / this.size}%` });
    });
  }
}
