// The keys that work everywhere.

import { EVERYTHING } from "model/selection.js";
import { change, state } from "model/state.js";
import { allWithin, byId, onKeys } from "widgets/elements.js";
import { goTo } from "widgets/links.js";
import { switchTheme } from "widgets/theme.js";

/** @typedef {{node: HTMLElement, zoomKeys: import("model/state.js").StateKey[], zoom: (factor: number) => void}} ZoomableChart */

/** @type {ZoomableChart[]} */
const charts = [];

/** @param {ZoomableChart} chart */
export const addChart = (chart) => charts.push(chart);

const chartAtHand = () =>
  charts.find(({ node }) => node.matches(":hover")) ?? charts.find(({ node }) => node.matches(":focus-within"));

/** Undoes the lightest thing that is in effect. */
function escape() {
  const zoomed = [chartAtHand(), ...charts].find((chart) => chart?.zoomKeys.some((key) => state[key]));
  if (state.search) change({ search: "" });
  else if (zoomed) change(Object.fromEntries(zoomed.zoomKeys.map((key) => [key, ""])));
  else change(EVERYTHING);
}

export function startKeys() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("keys"));
  const showKeys = () => dialog.open || dialog.showModal();
  byId("show-keys").addEventListener("click", showKeys);
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  /** @type {(factor: number) => () => void} */
  const zoom = (factor) => () => chartAtHand()?.zoom(factor);
  /** @type {(id: string) => () => void} */
  const edit = (id) => () => /** @type {HTMLInputElement} */ (byId(id)).select();
  onKeys(document.documentElement, {
    ...Object.fromEntries(allWithin(document, "section").map(({ id }, at) => [(at + 1) % 10, () => goTo(id)])),
    "/": edit("search"),
    r: edit("ranks"),
    "?": showKeys,
    t: switchTheme,
    "+": zoom(1 / 2),
    "=": zoom(1 / 2),
    "-": zoom(2),
    Escape: escape,
  });
}
