// The flame graph: callers above callees, each as wide as its share of the chosen measure.

import { branchFigures, branches } from "model/branches.js";
import { figures } from "model/figures.js";
import { formatAmount, formatShare, sentences } from "model/format.js";
import { choosing, chosenFunction, fullNameOf, matches } from "model/functions.js";
import { elapsed, visitMeasure } from "model/measures.js";
import { largest, sum } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, wholePart } from "model/selection.js";
import { chosenTree } from "model/stacks.js";
import { change, derived, state, watch } from "model/state.js";
import { bindReset } from "widgets/controls.js";
import {
  byId,
  element,
  fittedName,
  makeTabStop,
  onKeys,
  onNewWidth,
  showLegend,
  showReadout,
  styled,
} from "widgets/elements.js";
import { addChart } from "widgets/keys.js";
import { functionLink, goTo } from "widgets/links.js";

/** @typedef {import("model/branches.js").Branch} Branch */

const FRAME_PITCH = 21;
const NARROWEST_FRAME = 1.5;
const NARROWEST_LABELLED_FRAME = 26;
const MODULE_HUES = [28, 205, 150, 280, 52, 340, 180, 95];

/** The modules that take the most room in the whole page get a colour each. */
const hues = derived(["frames"], () => {
  const tree = chosenTree();
  const seconds = new Float64Array(tree.size);
  visitMeasure(elapsed, wholePart, "callers", (key, amount) => (seconds[tree.nodeOfKey[key]] += amount));
  /** @type {Map<string, number>} */
  const room = new Map();
  tree.withCallees(seconds).forEach((total, node) => {
    const { module } = profile.functions[tree.functions[node]];
    if (module) room.set(module, (room.get(module) ?? 0) + total);
  });
  const modules = [...room].sort((a, b) => b[1] - a[1]).slice(0, MODULE_HUES.length);
  return new Map(modules.map(([module], at) => [module, MODULE_HUES[at]]));
});

/** @type {(module: string) => string} */
const fillOf = (module) =>
  hues().has(module)
    ? `hsl(${hues().get(module)} var(--frame-saturation) var(--frame-lightness))`
    : "var(--frame-plain)";

/** @type {(amount: number) => string} */
function withShare(amount) {
  const whole = branchFigures().totals[0];
  return formatAmount(figures().measure.unit, amount) + (whole > 0 ? ` (${formatShare(amount / whole)})` : "");
}

/** The state's, or its nearest caller that has anything in the selection. */
function zoomedBranch() {
  let branch = branches().all[Number(state.frame)] ?? branches().all[0];
  while (branch.parent && !(branchFigures().totals[branch.id] > 0)) branch = branch.parent;
  return branch;
}

/** @param {Branch} branch */
function describe({ id, function: owner, parent }) {
  const { selves, totals, waits } = branchFigures();
  showReadout(byId("flame-readout"), parent ? functionLink(owner, fullNameOf(owner)) : "all", [
    profile.functions[owner]?.module,
    `total ${withShare(totals[id])}`,
    parent && `self ${withShare(selves[id])}`,
    waits[id] > 0 && `${formatAmount("seconds", waits[id])} of the total is waiting`,
  ]);
}

/** What lies under matching frames, with nested matches counted once. */
function matchedAmount(/** @type {Uint8Array} */ found) {
  const { all } = branches();
  const isUnder = new Uint8Array(all.length);
  for (const { id, parent, function: owner } of all) isUnder[id] = parent ? isUnder[parent.id] || found[owner] : 0;
  return sum(branchFigures().selves.map((amount, id) => amount * isUnder[id]));
}

export class FlameGraph {
  #area = byId("flame-frames");
  /** @type {Map<Branch, HTMLElement>} */
  #buttons = new Map();
  /** @type {Branch | undefined} The one that was last under the pointer or the focus. */
  #atHand;

  constructor() {
    watch(FIGURE_KEYS, () => this.#area.style.removeProperty("height"));
    watch([...FIGURE_KEYS, "frame"], () => this.#draw());
    watch(["search", "function"], () => this.#mark());
    onNewWidth(this.#area, () => this.#draw());
    bindReset("flame-reset", ["frame"]);
    addChart({
      node: this.#area,
      zoomKeys: ["frame"],
      zoom: (factor) => this.#zoom(factor < 1 ? this.#atHand : zoomedBranch().parent),
    });
    this.#listen();
  }

  #listen() {
    /** @type {(action: (branch: Branch) => void) => (event: Event) => void} */
    const withBranch = (action) => (event) => {
      const id = /** @type {HTMLElement} */ (event.target).closest("button")?.dataset.branch;
      if (id) action(branches().all[Number(id)]);
    };
    const notice = withBranch((branch) => describe((this.#atHand = branch)));
    this.#area.addEventListener(
      "click",
      withBranch((branch) => this.#zoom(branch)),
    );
    this.#area.addEventListener(
      "dblclick",
      withBranch((branch) => branch.parent && goTo("source", choosing(branch.function))),
    );
    this.#area.addEventListener("pointermove", notice);
    this.#area.addEventListener("focusin", notice);
    /** @type {(step: number) => (event: Event) => void} */
    const sideways = (step) =>
      withBranch((branch) => {
        const row = [...this.#buttons.keys()].filter(({ depth }) => depth === branch.depth);
        this.#focus(row[row.indexOf(branch) + step]);
      });
    onKeys(this.#area, {
      ArrowUp: withBranch(({ parent }) => this.#focus(parent)),
      ArrowDown: withBranch(({ children }) => this.#focus(children.find((child) => this.#buttons.has(child)))),
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
    });
  }

  /** @type {(branch: Branch | undefined, options?: FocusOptions) => void} */
  #focus(branch, options) {
    const button = branch && this.#buttons.get(branch);
    if (!button) return;
    makeTabStop(this.#area, button);
    button.focus(options);
  }

  /** @param {Branch | undefined} branch */
  #zoom(branch) {
    if (branch) change({ ...(branch.parent && choosing(branch.function)), frame: `${branch.id || ""}`, at: "flame" });
  }

  #draw() {
    const zoomed = zoomedBranch();
    const { totals } = branchFigures();
    const pixels = this.#area.clientWidth;
    const hadFocus = this.#area.contains(document.activeElement);
    this.#buttons.clear();
    for (let above = zoomed.parent; above; above = above.parent)
      this.#addFrame(above, 0, 1, pixels).classList.add("above");
    /** @type {[Branch, number][]} */
    const pending = [[zoomed, 0]];
    for (const [branch, start] of pending) {
      this.#addFrame(branch, start, totals[branch.id] / totals[zoomed.id] || 0, pixels);
      let left = start;
      for (const child of branch.children.sort((a, b) => totals[b.id] - totals[a.id] || a.id - b.id)) {
        const width = totals[child.id] / totals[zoomed.id];
        if (!(width * pixels >= NARROWEST_FRAME)) break;
        pending.push([child, left]);
        left += width;
      }
    }
    const height = (largest([...this.#buttons.keys()].map(({ depth }) => depth)) + 1) * FRAME_PITCH;
    // A zoom never shrinks it, which keeps the page from moving under the pointer.
    this.#area.style.height = `${Math.max(height, parseInt(this.#area.style.height) || 0)}px`;
    this.#area.replaceChildren(...this.#buttons.values());
    makeTabStop(this.#area, this.#buttons.get(zoomed));
    if (hadFocus) this.#focus(zoomed, { preventScroll: true });
    describe((this.#atHand = zoomed));
    this.#showLegend();
    this.#mark();
  }

  /** @type {(branch: Branch, left: number, width: number, pixels: number) => HTMLElement} */
  #addFrame(branch, left, width, pixels) {
    const { name = "all", module = "" } = profile.functions[branch.function] ?? {};
    const { totals, waits } = branchFigures();
    const label = width * pixels >= NARROWEST_LABELLED_FRAME ? fittedName(name) : "";
    const button = styled(
      element("button", { className: "frame", tabIndex: -1, ariaLabel: name, title: name }, label),
      {
        left: `${100 * left}%`,
        width: `${100 * width}%`,
        top: `${branch.depth * FRAME_PITCH}px`,
        "background-color": fillOf(module),
        "--waiting": `${(100 * waits[branch.id]) / totals[branch.id] || 0}%`,
      },
    );
    button.dataset.branch = `${branch.id}`;
    this.#buttons.set(branch, button);
    return button;
  }

  #showLegend() {
    const drawn = new Set([...this.#buttons.keys()].map((branch) => profile.functions[branch.function]?.module));
    const modules = [...hues().keys()].filter((module) => drawn.has(module)).slice(0, 5);
    /** @type {[string, string][]} */
    const waiting =
      branchFigures().waits[0] > 0
        ? [["the part that waits", "linear-gradient(transparent 65%, var(--waiting-mark) 0)"]]
        : [];
    showLegend(byId("flame-legend"), [
      ...modules.map((module) => /** @type {[string, string]} */ ([module, fillOf(module)])),
      ...waiting,
    ]);
  }

  #mark() {
    const found = matches();
    for (const [branch, button] of this.#buttons) {
      button.classList.toggle("unmatched", Boolean(found) && !found?.[branch.function]);
      button.classList.toggle("chosen", branch.function === chosenFunction());
    }
    const { event } = figures().measure;
    byId("flame-status").textContent = sentences(
      found ? `Matches: ${withShare(matchedAmount(found))}.` : "Click a frame to zoom.",
      event?.byDeltas && "Placed by timer samples: right only for long-running functions.",
      event?.estimated && "Callers are estimated from timer samples.",
      event?.isLevel && "Taken at the moment when it was highest in one process.",
    );
  }
}
