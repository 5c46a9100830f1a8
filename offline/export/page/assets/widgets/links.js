// Links from the names of functions, ranks and threads to the state that shows them.

import { choosing, fullNameOf, functionNamed } from "model/functions.js";
import { selecting } from "model/lanes.js";
import { profile } from "model/profile.js";
import { selectionWith } from "model/selection.js";
import { LEFT_OUT_FUNCTION } from "model/stacks.js";
import { addressWith, change, scrollToSection } from "model/state.js";
import { allWithin, byId, element, fittedName } from "widgets/elements.js";

/** @typedef {Partial<import("model/state.js").State>} Changes */

/**
 * Scrolls to a section, and puts the focus where its arrow keys work.
 * @type {(id: string, changes?: Changes) => void}
 */
export function goTo(id, changes = {}) {
  change({ ...changes, at: id });
  scrollToSection(id);
  const section = byId(id);
  const stops = allWithin(section, '[tabindex="0"]').filter((stop) => stop.offsetParent);
  (stops.find((stop) => stop.matches(".first-stop")) ?? stops[0] ?? section).focus({ preventScroll: true });
}

/**
 * With `at` among its changes, it also goes to that section.
 * @type {(content: Node | string, changesOf: () => Changes) => HTMLAnchorElement}
 */
export function link(content, changesOf) {
  const anchor = element("a", { href: "#" }, content);
  // The state moves on, so the address is made when it may be needed, as for a new tab.
  anchor.onpointerenter = anchor.onfocus = () => (anchor.href = addressWith(changesOf()));
  anchor.onclick = (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const changes = changesOf();
    if (changes.at && document.getElementById(changes.at)) goTo(changes.at, changes);
    else change(changes);
  };
  return anchor;
}

/** @type {(id: number, content?: Node | string, line?: number) => HTMLElement} */
export function functionLink(id, content = fittedName(profile.functions[id].name), line = 0) {
  if (id === LEFT_OUT_FUNCTION) return element("span", { title: "Stacks that were too small for the page" }, content);
  const anchor = link(content, () => ({ ...choosing(id, line), at: "source" }));
  anchor.title = fullNameOf(id);
  return anchor;
}

/** @type {(lane: import("model/lanes.js").Lane, content?: Node | string) => HTMLElement} */
export function laneLink(lane, content = lane.name) {
  const canBeChosen = !lane.first.isMissing && (lane.isRank || lane.first.thread);
  return canBeChosen ? link(content, () => selecting([lane])) : element("span", {}, content);
}

/** @typedef {{at: number, text: string, make: () => HTMLElement}} Mention */

const NUMBERS = "\\d+(?:-\\d+)?(?:(?:,| and )\\d+(?:-\\d+)?)*";
const OWNERS = new RegExp(
  `\\b(?:threads? (${NUMBERS})(?: \\([^()]*\\))?(?: of rank (\\d+))?|ranks? (${NUMBERS}))(?: of step (\\d+))?(?![\\d.]*\\d| ?%)`,
  "gi",
);

/** @type {(text: string) => Mention[]} */
function mentionedOwners(text) {
  return [...text.matchAll(OWNERS)].flatMap(({ 0: words, 1: threads = "", 2: rank, 3: ranks, 4: step = "", index }) => {
    const [rankList, threadList] = [rank ?? ranks ?? "", threads].map((list) => list.replace(" and ", ","));
    const changes = { step, ranks: rankList, threads: threadList, heatZoom: "" };
    return selectionWith(changes).problem ? [] : { at: index, text: words, make: () => link(words, () => changes) };
  });
}

/**
 * A function can be named as a plain word is, such as "work". Such a name counts only where a name would stand.
 * @type {(text: string) => Mention[]}
 */
function mentionedFunctions(text) {
  const names = new Set();
  for (const { name, shortName = name } of profile.functions) {
    // A sentence names the function that holds an OpenMP region, which may have no sample itself.
    for (const one of [shortName, shortName.split(" [OpenMP region")[0]]) if (text.includes(one)) names.add(one);
  }
  return [...names].flatMap((name) => {
    /** @type {Mention[]} */
    const mentions = [];
    for (let at = text.indexOf(name); name && at >= 0; at = text.indexOf(name, at + 1)) {
      const [before, after] = [text.slice(0, at), text.slice(at + name.length)];
      if (/[\w:./<-]$/.test(before) || /^(\w|::|[./-]\w)/.test(after)) continue;
      const place = /^ \((?:defined at [^()]*|[^ ()]+:(\d+))\)/.exec(after);
      const isPlainWord = /^[A-Za-z][a-z]*$/.test(name);
      if (isPlainWord && !place && !/\b(in|from|at|under) $/.test(before) && !/^ (runs|held) /.test(after)) continue;
      mentions.push({ at, text: name, make: () => functionLink(functionNamed(name), name, Number(place?.[1] ?? 0)) });
    }
    return mentions;
  });
}

/**
 * A sentence of the report, with links in the places of its names.
 * @type {(text: string) => (Node | string)[]}
 */
export function withLinks(text) {
  const mentions = [...mentionedOwners(text), ...mentionedFunctions(text)];
  mentions.sort((a, b) => a.at - b.at || b.text.length - a.text.length);
  const parts = [];
  let done = 0;
  for (const mention of mentions) {
    if (mention.at < done) continue;
    parts.push(text.slice(done, mention.at), mention.make());
    done = mention.at + mention.text.length;
  }
  return [...parts, text.slice(done)];
}
