"use strict";
// The flame graph: callers above callees, each as wide as its share of the chosen metric.

const FRAME_PITCH = 21;
const NARROWEST_FRAME = 0.001;
const LETTER_WIDTH = 7;
const FEWEST_LETTERS = 4;
const MODULE_HUES = [28, 205, 150, 280, 52, 340, 180, 95];

/** @typedef {{id: number, function: number, depth: number, parent?: Frame, children: Frame[]}} Frame */

class FlameGraph {
  #frames = byId("frames");
  #metric = profile.metric;
  #pixels = 0;
  /** @type {Map<Frame, HTMLElement>} */
  #buttons = new Map();

  constructor() {
    this.nodes = this.#readTree(profile.tree);
    this.zoomed = this.nodes[0];
    this.hues = this.#moduleHues();
    showLegend(
      byId("flame-legend"),
      [...this.hues.keys()].slice(0, 4).map((module) => [module, this.#fill(module)]),
    );
    this.#listen();
    this.#draw();
  }

  /** @type {(tree: TreeData) => Frame[]} */
  #readTree({ parents, functions }) {
    /** @type {Frame[]} */
    const nodes = parents.map((_, id) => ({ id, function: functions[id], children: [], depth: 0 }));
    for (const node of nodes.slice(1)) {
      node.parent = nodes[parents[node.id]];
      node.depth = node.parent.depth + 1;
      node.parent.children.push(node);
    }
    return nodes;
  }

  /** @type {(node: Frame) => number} */
  #total(node) {
    return profile.tree.totals[this.#metric][node.id];
  }

  /** The modules that take the most room get a colour each. */
  #moduleHues() {
    /** @type {Map<string, number>} */
    const room = new Map();
    for (const node of this.nodes.slice(1)) {
      const { module } = profile.functions[node.function];
      if (module) room.set(module, (room.get(module) ?? 0) + this.#total(node));
    }
    const modules = [...room].sort((a, b) => b[1] - a[1]).slice(0, MODULE_HUES.length);
    return new Map(modules.map(([module], at) => [module, MODULE_HUES[at]]));
  }

  /** @type {(module: string) => string} */
  #fill(module) {
    if (!this.hues.has(module)) return "var(--frame-plain)";
    return `hsl(${this.hues.get(module)} var(--frame-saturation) var(--frame-lightness))`;
  }

  /** @type {(node: Frame) => ProfiledFunction} */
  #functionOf(node) {
    return node.parent ? profile.functions[node.function] : { name: "all", module: "" };
  }

  #listen() {
    const choice = selectById("flame-metric");
    choice.append(...profile.metrics.map(({ name }, at) => new Option(name, `${at}`, false, at === this.#metric)));
    choice.addEventListener("change", () => {
      this.#metric = Number(choice.value);
      while (this.zoomed.parent && this.#total(this.zoomed) <= 0) this.zoomed = this.zoomed.parent;
      this.#draw();
    });
    byId("flame-reset").addEventListener("click", () => this.#zoom(this.nodes[0]));
    /** @type {(action: (node: Frame) => void) => (event: Event) => void} */
    const withNode = (action) => (event) => {
      const id = /** @type {HTMLElement} */ (event.target).dataset.frame;
      if (id) action(this.nodes[Number(id)]);
    };
    this.#frames.addEventListener(
      "click",
      withNode((node) => this.#zoom(node)),
    );
    this.#frames.addEventListener(
      "pointerover",
      withNode((node) => this.#describe(node)),
    );
    this.#frames.addEventListener(
      "focusin",
      withNode((node) => this.#describe(node)),
    );
    onKeys(this.#frames, {
      ArrowUp: withNode((node) => this.#focus(node.parent)),
      ArrowDown: withNode((node) => this.#focus(node.children.find((child) => this.#buttons.has(child)))),
      ArrowLeft: withNode((node) => this.#focus(this.#neighbour(node, -1))),
      ArrowRight: withNode((node) => this.#focus(this.#neighbour(node, 1))),
      Escape: () => this.#zoom(this.nodes[0]),
    });
    searchWords.onChange(() => this.#mark());
    chosenFunction.onChange(() => this.#mark());
  }

  /** @type {(node: Frame, step: number) => Frame | undefined} */
  #neighbour(node, step) {
    const row = [...this.#buttons.keys()].filter((other) => other.depth === node.depth);
    return row[row.indexOf(node) + step];
  }

  /** @type {(node: Frame | undefined) => void} */
  #focus(node) {
    const button = node && this.#buttons.get(node);
    if (!button) return;
    makeTabStop(this.#frames, button);
    button.focus();
  }

  /** @type {(node: Frame) => void} */
  #zoom(node) {
    this.zoomed = node;
    this.#draw();
    this.#focus(node);
    if (node.parent) chosenFunction.set(node.function);
  }

  #draw() {
    this.#buttons.clear();
    this.#pixels = this.#frames.clientWidth;
    for (let node = this.zoomed.parent; node; node = node.parent) this.#addFrame(node, 0, 1).classList.add("above");
    this.#addSubtree(this.zoomed, 0, 1);
    const depth = largest([...this.#buttons.keys()].map((node) => node.depth));
    // Never shrinking keeps the page from moving under the pointer.
    this.#frames.style.height = `${Math.max((depth + 1) * FRAME_PITCH, this.#frames.offsetHeight)}px`;
    this.#frames.replaceChildren(...this.#buttons.values());
    makeTabStop(this.#frames, this.#buttons.get(this.zoomed));
    byId("flame-reset").toggleAttribute("disabled", !this.zoomed.parent);
    this.#describe(this.zoomed);
    this.#mark();
  }

  /** @type {(node: Frame, left: number, width: number) => void} */
  #addSubtree(node, left, width) {
    this.#addFrame(node, left, width);
    node.children.sort((a, b) => this.#total(b) - this.#total(a));
    for (const child of node.children) {
      const childWidth = this.#total(child) / this.#total(this.zoomed);
      if (!(childWidth >= NARROWEST_FRAME)) break;
      this.#addSubtree(child, left, childWidth);
      left += childWidth;
    }
  }

  /** @type {(node: Frame, left: number, width: number) => HTMLElement} */
  #addFrame(node, left, width) {
    const { name, module } = this.#functionOf(node);
    const letters = (width * this.#pixels) / LETTER_WIDTH;
    const properties = { className: "frame", tabIndex: -1, ariaLabel: name, title: name };
    const button = styled(element("button", properties, letters >= FEWEST_LETTERS ? fitName(name, letters) : ""), {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${node.depth * FRAME_PITCH}px`,
      background: this.#fill(module),
    });
    button.dataset.frame = `${node.id}`;
    this.#buttons.set(node, button);
    return button;
  }

  /** @type {(amount: number) => string} */
  #amount(amount) {
    const whole = this.#total(this.nodes[0]);
    const share = whole > 0 ? ` (${formatShare(amount / whole)})` : "";
    return formatAmount(profile.metrics[this.#metric], amount) + share;
  }

  /** @type {(node: Frame) => void} */
  #describe(node) {
    const { name, fullName, module } = this.#functionOf(node);
    const self = profile.tree.selves[this.#metric][node.id];
    showReadout(byId("flame-readout"), fullName ?? name, [
      module,
      `total ${this.#amount(this.#total(node))}`,
      node.parent && `self ${this.#amount(self)}`,
    ]);
  }

  /**
   * What lies under matching frames, with nested matches counted once.
   * @type {(node: Frame) => number}
   */
  #matched(node) {
    if (node.parent && matchesSearch(this.#functionOf(node))) return this.#total(node);
    return sum(node.children.map((child) => this.#matched(child)));
  }

  #notes() {
    const { byDeltas, callersEstimated, combine } = profile.metrics[this.#metric];
    const percent = Number((100 * profile.tree.widestLeftOut).toPrecision(1));
    return [
      byDeltas && "Placed by timer samples: right only for long-running functions.",
      callersEstimated && "Callers are estimated from timer samples.",
      combine === "peak" && "Taken at the moment when it was highest in one process.",
      percent > 0 && `Frames of about ${percent}% or less are left out.`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  #mark() {
    for (const [node, button] of this.#buttons) {
      button.classList.toggle("unmatched", !matchesSearch(this.#functionOf(node)));
      button.classList.toggle("chosen", Boolean(node.parent) && node.function === chosenFunction.value);
    }
    const notes = this.#notes();
    byId("flame-status").textContent = searchWords.value.length
      ? `Matches: ${this.#amount(this.#matched(this.nodes[0]))}. ${notes}`
      : notes || "Click a frame to zoom.";
  }
}
