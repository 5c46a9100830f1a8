// Resident memory over time: the high-water marks of the selected processes.

import { counted, formatBytes, sentences } from "model/format.js";
import { rangeOf } from "model/lists.js";
import { measureNamed } from "model/measures.js";
import { largest, sum, upTo } from "model/numbers.js";
import { nameOfRank, nameOfThread, owners } from "model/owners.js";
import { columnCount } from "model/profile.js";
import { OWNER_KEYS, PART_KEYS, selectedPart } from "model/selection.js";
import { change, derived, watch } from "model/state.js";
import { isSelectedTime } from "sections/phases.js";
import { Axis, describePeriod, timeAxis, timeLabels } from "widgets/axis.js";
import { byId, element, showLegend, showReadout, styled } from "widgets/elements.js";
import { Grid } from "widgets/grid.js";
import { laneLink, link } from "widgets/links.js";
import { solid } from "widgets/theme.js";

/** @typedef {import("widgets/axis.js").Band} Band */
/** @typedef {{most: number, mean: number, least: number, count: number, owner: number}} Levels Of the living. */

/** @type {(levels: Levels[], columns: Span) => Levels} */
const highestIn = (levels, { first, end }) =>
  levels.slice(first, end).reduce((best, one) => (one.most >= best.most ? one : best));

/** @type {(columns: Span, levels: Levels) => void} */
function read(columns, { most, mean, least, count, owner }) {
  const first = owners[owner];
  const isRank = first?.rank !== null;
  const name = first && (isRank ? nameOfRank(first) : nameOfThread(first));
  showReadout(byId("memory-readout"), describePeriod(columns), [
    count === 0 ? "not measured" : formatBytes(most),
    count > 1 && laneLink({ name, owners: [owner], first, isRank }, `in ${name}`),
    count > 1 &&
      `mean ${formatBytes(mean)}, least ${formatBytes(least)} of ${counted(count, isRank ? "rank" : "program")}`,
  ]);
}

/** @type {(data: NonNullable<Profile["memory"]>, cube: import("model/cube.js").Cube) => void} */
export function startMemory({ limit }, cube) {
  /** By column. A process has its levels on one thread, which need not be a selected one. */
  const course = derived(OWNER_KEYS, () => {
    const families = new Set(selectedPart().owners.map((owner) => owners[owner].family));
    const members = owners.filter(({ family, isMissing }) => families.has(family) && !isMissing);
    return upTo(columnCount).map((column) => {
      const levels = members.map(({ index }) => cube.levelAt(index, column));
      const living = levels.filter((level) => level > 0);
      const most = largest(living);
      const least = living.reduce((low, level) => Math.min(low, level), most);
      return {
        most,
        least,
        mean: sum(living) / (living.length || 1),
        count: living.length,
        owner: members[levels.indexOf(most)]?.index,
      };
    });
  });

  /** @type {(context: CanvasRenderingContext2D, bands: Band[], rows: Band[]) => void} */
  function paint(context, bands, [{ size: height }]) {
    const peak = highestIn(course(), { first: 0, end: columnCount });
    const nearLimit = limit && limit.bytes < 3 * peak.most ? limit : undefined;
    const top = 1.05 * Math.max(peak.most, nearLimit?.bytes ?? 0);
    const { clientWidth: width } = byId("memory-cells");
    for (const band of bands) {
      const { most, mean, least } = highestIn(course(), band);
      [most, mean, least].forEach((level, at) => {
        context.fillStyle = solid(`memory-${at}`);
        context.fillRect(band.from, height * (1 - level / top), band.size, height);
      });
    }
    context.fillStyle = solid("above");
    if (nearLimit) context.fillRect(0, height * (1 - nearLimit.bytes / top), width, 2);
    const marks = [peak.most, peak.most / 2, 0].map((level) =>
      styled(element("span", {}, formatBytes(level)), { top: `${100 * (1 - level / top)}%` }),
    );
    byId("memory-levels").replaceChildren(...marks);
    byId("memory-axis").replaceChildren(...timeLabels(width));
    const names = course().some(({ count }) => count > 1) ? ["largest", "mean", "least"] : [];
    /** @type {[string, string][]} */
    const entries = names.map((name, at) => [name, `var(--memory-${at})`]);
    showLegend(byId("memory-legend"), nearLimit ? [...entries, [nearLimit.label, "var(--above)"]] : entries);
  }

  byId("memory-status").append(
    sentences("The most that each process has had resident so far.", limit && `It had ${limit.label}.`, " "),
    measureNamed("held")
      ? link("Show who held it.", () => ({ measure: "held", at: "functions" }))
      : "A run with --memory says who holds it.",
  );
  new Grid({
    id: "memory-cells",
    axes: [timeAxis, new Axis({ count: () => 1 })],
    keys: OWNER_KEYS,
    paint,
    read: (columns) => read(columns, highestIn(course(), columns)),
    choose: (columns) => columns && change({ time: rangeOf(columns) }),
    selection: { keys: ["time"], isSelected: [isSelectedTime] },
  });
  watch(PART_KEYS, () => read(selectedPart(), highestIn(course(), selectedPart())));
}
