"use strict";
// Light and dark, and the theme's colours for drawing on canvases.

const theme = new Choice("light");
/** @type {Map<string, number[]>} */
const themeColours = new Map();

/**
 * A colour of theme.css as [red, green, blue].
 * @type {(name: string) => number[]}
 */
function colour(name) {
  let channels = themeColours.get(name);
  if (!channels) {
    const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    channels = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    themeColours.set(name, channels);
  }
  return channels;
}

/**
 * The CSS colour that mixes the named colours in the given proportions.
 * @type {(names: string[], weights: number[]) => string}
 */
function blend(names, weights) {
  const whole = sum(weights);
  const mixed = [0, 1, 2].map((channel) => sum(names.map((name, at) => colour(name)[channel] * weights[at])));
  return `rgb(${mixed.map((level) => Math.round(level / whole))})`;
}

/** @type {(name: string) => string} */
const solid = (name) => `rgb(${colour(name)})`;
const switchTheme = () => theme.set(theme.value === "dark" ? "light" : "dark");

function startTheme() {
  theme.onChange(() => {
    document.documentElement.dataset.theme = theme.value;
    byId("theme").textContent = theme.value === "dark" ? "Light" : "Dark";
    themeColours.clear();
  });
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => theme.set(prefersDark.matches ? "dark" : "light");
  prefersDark.addEventListener("change", followSystem);
  byId("theme").addEventListener("click", switchTheme);
  followSystem();
}
