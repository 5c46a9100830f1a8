// The matrix of ranks: the bytes that each row's ranks sent to each column's, in the selection.

import { commandFor } from "model/command.js";
import { Cube } from "model/cube.js";
import { formatBytes, formatShare, sentences } from "model/format.js";
import { largest, sum } from "model/numbers.js";
import { owners } from "model/owners.js";
import { PART_KEYS, isAllSelected, selectedOwners, selectedPart } from "model/selection.js";
import { change, derived, state } from "model/state.js";
import { Axis } from "widgets/axis.js";
import { bindReset, bindSelect } from "widgets/controls.js";
import { byId, element, showReadout, styled } from "widgets/elements.js";
import { Grid } from "widgets/grid.js";
import { withLinks } from "widgets/links.js";
import { heatColour, solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Band} Band */

const LONGEST_SIDE = 512;
const WIDEST_CELL = 96;
const NARROWEST_LABELLED_CELL = 64;

/** @type {(step: MatrixStep, cube: Cube) => MatrixStep & {bytes: Float64Array, size: number, part: Part, selected: boolean[]}} */
function matrixIn(step, cube) {
  const all = selectedPart();
  const inStep = owners.filter((owner) => owner.step === step.step);
  const part = { ...all, owners: all.owners.filter((owner) => owners[owner].step === step.step) };
  part.groups = part.owners.length === inStep.length ? [inStep[0].group] : undefined;
  const size = step.measured.length;
  const ranks = new Set(inStep.flatMap(({ index, rank }) => (selectedOwners()[index] ? rank : [])));
  const selected = step.measured.map(() => true);
  for (const { rank } of inStep) if (!ranks.has(rank)) selected[Math.floor((rank ?? 0) / step.width)] = false;
  return { ...step, size, part, selected, bytes: cube.sums(part, 1 + size * size).subarray(1) };
}

/** @param {NonNullable<Profile["matrix"]>} data */
export function startMatrix({ steps, cube: cubeData }) {
  const cube = new Cube(cubeData);
  const matrix = derived(PART_KEYS, () => {
    const all = steps.map((step) => matrixIn(step, cube));
    return all.sort((a, b) => sum(b.bytes) - sum(a.bytes) || b.part.owners.length - a.part.owners.length)[0];
  });
  const [receivers, senders] = /** @type {const} */ (["toZoom", "fromZoom"]).map(
    (zoomKey) => new Axis({ count: () => matrix().size, zoomKey, leastPixels: 0 }),
  );
  /** @type {(groups: Span) => string} */
  const ranksOf = ({ first, end }) => {
    const [low, high] = [first * matrix().width, Math.min(end * matrix().width, matrix().ranks) - 1];
    return low === high ? `${low}` : `${low}-${high}`;
  };
  /** @type {(groups: Span) => string} */
  const nameOf = (groups) => {
    const ranks = ranksOf(groups);
    return `rank${ranks.includes("-") ? "s" : ""} ${ranks}${steps.length > 1 ? ` of step ${matrix().step}` : ""}`;
  };

  /** @type {(to: Span, from: Span) => void} */
  function read(to, from) {
    const { bytes, size, measured, selected, part } = matrix();
    const amount = bytes[from.first * size + to.first];
    const isWhole = measured[from.first] && selected[from.first] && cube.has(part) && !cube.layerFor(part)?.trimmed;
    const unknown = !measured[from.first]
      ? "not measured"
      : selected[from.first]
        ? "none, or too little for the page"
        : "not selected";
    showReadout(byId("matrix-readout"), element("span", {}, ...withLinks(`${nameOf(from)} to ${nameOf(to)}`)), [
      isWhole ? formatBytes(amount) : amount > 0 ? `at least ${formatBytes(amount)}` : unknown,
      amount > 0 && `${formatShare(amount / sum(bytes))} of all`,
    ]);
  }

  /** @type {(least: number, most: number) => void} */
  function showLabels(least, most) {
    const { width, unpaired, step, part } = matrix();
    const { clientWidth: side } = byId("matrix-cells");
    byId("matrix-low").textContent = state.scale === "logarithmic" ? formatBytes(least) : "0";
    byId("matrix-high").textContent = formatBytes(most);
    byId("matrix-senders").replaceChildren(...senders.labels(side / 24, "top", (at) => `from ${at * width}`));
    byId("matrix-receivers").replaceChildren(...receivers.labels(side / 64, "left", (at) => `to ${at * width}`));
    const status = sentences(
      `Bytes from each ${width > 1 ? `group of ${width} ranks` : "rank"}, in rows, to each other.`,
      steps.length > 1 && `This is step ${step}, which sent most in the selection.`,
      isAllSelected() && unpaired > 0 && `${formatBytes(unpaired)} more had no one receiver, as in MPI_Allreduce.`,
      !cube.has(part)
        ? "The page has no room for this selection."
        : cube.layerFor(part)?.trimmed && "The page leaves out the smallest.",
    );
    byId("matrix-status").replaceChildren(`${status} `, element("code", {}, commandFor(["--by", "rank-pair"])));
  }

  /** @type {(context: CanvasRenderingContext2D, columns: Band[], rows: Band[]) => void} */
  function paint(context, columns, rows) {
    const { bytes, size, measured, selected } = matrix();
    const most = largest(bytes);
    const least = bytes.reduce((low, amount) => (amount > 0 ? Math.min(low, amount) : low), most);
    const logarithmic = state.scale === "logarithmic" && least < most;
    const gap = columns[0].size > 12 ? 2 : 0;
    for (const row of rows) {
      for (const column of columns) {
        const amount = bytes[row.first * size + column.first];
        // Any traffic at all is visible, so that a faint pattern is not taken for none.
        const share = 0.1 + 0.9 * (logarithmic ? Math.log(amount / least) / Math.log(most / least) : amount / most);
        const blank = measured[row.first] && selected[row.first] ? "level" : "card";
        context.fillStyle = amount > 0 ? heatColour(share) : solid(blank);
        context.fillRect(column.from, row.from, column.size - gap, row.size - gap);
        if (amount <= 0 || column.size < NARROWEST_LABELLED_CELL) continue;
        context.fillStyle = solid("text");
        context.fillText(formatBytes(amount), column.from + column.size / 2, row.from + row.size / 2 + 4);
      }
    }
    showLabels(least, most);
    const [from, to] = [Math.floor(bytes.indexOf(most) / size), bytes.indexOf(most) % size];
    read({ first: to, end: to + 1 }, { first: from, end: from + 1 });
  }

  const widest = largest(steps.map(({ measured }) => measured.length));
  styled(byId("messages"), { "--side": `${Math.min(LONGEST_SIDE, widest * WIDEST_CELL)}px` });
  /** @param {Span} from */
  const choose = (from) =>
    change({ ranks: ranksOf(from), threads: "", heatZoom: "", ...(steps.length > 1 && { step: `${matrix().step}` }) });
  new Grid({
    id: "matrix-cells",
    axes: [receivers, senders],
    keys: [...PART_KEYS, "scale"],
    paint,
    read,
    choose: (_, from) => from && choose(from),
  });
  bindSelect("matrix-scale", "scale");
  bindReset("matrix-reset", ["fromZoom", "toZoom"]);
}
