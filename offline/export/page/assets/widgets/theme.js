// Light and dark, and the theme's colours for drawing on canvases. The theme is the reader's, and no part of the state.

import { sum } from "model/numbers.js";
import { byId } from "widgets/elements.js";

const root = document.documentElement;
/** @type {Map<string, number[]>} */
const colours = new Map();

/**
 * A colour of theme.css as [red, green, blue].
 * @type {(name: string) => number[]}
 */
function colour(name) {
  let channels = colours.get(name);
  if (!channels) {
    const hex = getComputedStyle(root).getPropertyValue(`--${name}`).trim();
    channels = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    colours.set(name, channels);
  }
  return channels;
}

/**
 * The CSS colour that mixes the named colours in the given proportions.
 * @type {(names: string[], weights: number[] | Float64Array) => string}
 */
export function blend(names, weights) {
  const whole = sum(weights);
  const mixed = [0, 0, 0];
  names.forEach((name, at) => {
    if (weights[at] > 0) colour(name).forEach((level, channel) => (mixed[channel] += (level * weights[at]) / whole));
  });
  return `rgb(${mixed.map(Math.round)})`;
}

/** @type {(name: string) => string} */
export const solid = (name) => `rgb(${colour(name)})`;

/** @type {Map<number, string>} */
const heatColours = new Map();

/**
 * From -1, which is blue, to 1, which is red.
 * @type {(strength: number) => string}
 */
export function heatColour(strength) {
  const step = Math.round(100 * strength);
  if (!heatColours.has(step))
    heatColours.set(step, blend([step < 0 ? "below" : "above", "level"], [Math.abs(step), 100 - Math.abs(step)]));
  return heatColours.get(step) ?? "";
}

const ACTIVITY_COLOURS = 10;
/** @type {(id: number) => string} */
export const activityColour = (id) => `activity-${id % ACTIVITY_COLOURS}`;

/** @param {() => void} repaint */
export const onNewTheme = (repaint) => root.addEventListener("newtheme", repaint);

/** @param {boolean} dark */
function setTheme(dark) {
  root.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
  colours.clear();
  heatColours.clear();
  root.dispatchEvent(new Event("newtheme"));
}

export const switchTheme = () => setTheme(root.dataset.theme !== "dark");

export function startTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  byId("theme").addEventListener("click", switchTheme);
  setTheme(prefersDark.matches);
}
