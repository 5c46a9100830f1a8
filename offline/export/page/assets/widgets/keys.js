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

/** @type {[x: number, y: number]} */
let pointer = [-1, -1];

/** After a scroll, :hover can still be on what the pointer has left. */
const chartAtHand = () =>
  charts.find(({ node }) => node.contains(document.elementFromPoint(...pointer))) ??
  charts.find(({ node }) => node.contains(document.activeElement));

/** Undoes the lightest thing that is in effect. */
function escape() {
  const [ofThis, ofAll] = [[chartAtHand()], charts].map((some) =>
    some.flatMap((chart) => chart?.zoomKeys.filter((key) => state[key]) ?? []),
  );
  if (state.search) change({ search: "" });
  else if (ofAll.length > 0) change(Object.fromEntries((ofThis.length > 0 ? ofThis : ofAll).map((key) => [key, ""])));
  else change(EVERYTHING);
}

export function startKeys() {
  addEventListener("pointermove", ({ clientX, clientY }) => (pointer = [clientX, clientY]));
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
