// The bar that stays on top: the selection, its command, and the search.

import { tableCommand } from "model/command.js";
import { figures } from "model/figures.js";
import { formatAmount, formatShare, sentences } from "model/format.js";
import { rangeOf } from "model/lists.js";
import { chosenMeasure, measures, timeCube } from "model/measures.js";
import { canChooseThreads, hasRanks, owners, steps } from "model/owners.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, PART_KEYS, selectedPart, selection, selectionWith } from "model/selection.js";
import { LEFT_OUT_FUNCTION, chosenFrames } from "model/stacks.js";
import { amend, change, state, watch } from "model/state.js";
import { bindReset, bindSelect } from "widgets/controls.js";
import { allWithin, byId, onKeys, styled } from "widgets/elements.js";
import { goTo, link } from "widgets/links.js";

/** @type {(id: string, isNeeded: boolean) => unknown} */
const keepControlIf = (id, isNeeded) => byId(id).closest("label")?.toggleAttribute("hidden", !isNeeded);

/** @param {"ranks" | "threads" | "time"} key */
function bindFilter(key) {
  const input = /** @type {HTMLInputElement} */ (byId(key));
  const show = () => {
    input.value = state[key];
    input.ariaInvalid = null;
  };
  const apply = () => {
    const text = input.value.trim().replace(/^all$/i, "");
    const { part, problem } = selectionWith({ [key]: text });
    input.ariaInvalid = problem ? "true" : null;
    if (!problem) change({ [key]: key === "time" ? rangeOf(part) : text, heatZoom: "" });
    if (!problem) show();
    showRemark(problem);
    return !problem;
  };
  input.addEventListener("change", () => input.value !== state[key] && apply());
  onKeys(input, {
    Enter: () => apply() && input.blur(),
    Escape: () => {
      show();
      showRemark("");
      input.blur();
    },
  });
  watch(PART_KEYS, show);
}

function coarseness() {
  const { measure, whole, selves, isKnown } = figures();
  if (!isKnown) return `The page has no room for ${measure.label} by rank and by time at once. The command gives it.`;
  if (whole === 0 && profile.time) return `The selection has no ${measure.label}.`;
  const layer = measure.cube.layerFor(selectedPart());
  const leftOut = selves[LEFT_OUT_FUNCTION] / whole;
  const share = leftOut < 0.0005 ? "Under 0.1%" : formatShare(leftOut);
  return sentences(
    leftOut > 0 && `${share} is in stacks too small for the page, so a figure can be that much under the command's.`,
    layer?.rounded && "To fit the page, figures by rank and by time at once are rounded.",
    measure.event?.estimated &&
      !(measure.cube.isExact && timeCube.isExact) &&
      "Callers are estimated over all ranks together.",
    state.time && profile.joinsSlices && "The page has coarser steps of time than the command.",
  );
}

/** @param {string} problem */
function showRemark(problem) {
  const remark = byId("remark");
  remark.textContent = problem || selection().problem || coarseness();
  remark.classList.toggle("warning", Boolean(problem || selection().problem));
}

function showSelection() {
  const { measure, whole, isKnown } = figures();
  const amount = formatAmount(measure.unit, whole);
  const words = measure.event ? `${measure.name}${measure.event.isLevel ? " at the peak" : ""}` : `of ${measure.label}`;
  const isSummed = !measure.event && selectedPart().owners.length > 1;
  byId("selected").textContent = isKnown ? `${amount} ${words}${isSummed ? ", summed" : ""}` : "";
  byId("command").textContent = byId("command").title = tableCommand();
  showRemark("");
}

function startSearch() {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  search.addEventListener("input", () => (state.search ? amend : change)({ search: search.value }));
  const goToResults = () => goTo("functions");
  onKeys(search, {
    Enter: goToResults,
    ArrowDown: goToResults,
    Escape: () => {
      change({ search: "" });
      search.blur();
    },
  });
  watch(["search"], () => search.value !== state.search && (search.value = state.search));
}

export function startNavigation() {
  const links = allWithin(document, "section").map(({ id, ariaLabel }) => link(ariaLabel ?? id, () => ({ at: id })));
  allWithin(document, "nav")[0].append(...links);
  const [header] = allWithin(document, "header");
  const leaveRoom = () => styled(document.documentElement, { "--header": `${header.offsetHeight}px` });
  new ResizeObserver(leaveRoom).observe(header);
  leaveRoom();
}

export function startBar() {
  byId("step").append(...steps.map((step) => new Option(`${step}`)));
  byId("measure").append(...measures.map(({ name, label }) => new Option(label, name)));
  bindSelect("step", "step", undefined, (step) =>
    selectionWith({ step }).problem ? { ranks: "", threads: "", heatZoom: "" } : { heatZoom: "" },
  );
  bindSelect("measure", "measure", () => chosenMeasure().name);
  bindSelect("frames", "frames", chosenFrames, () => ({ frame: "" }));
  for (const key of /** @type {const} */ (["ranks", "threads", "time"])) bindFilter(key);
  keepControlIf("step", steps.length > 1);
  keepControlIf("ranks", hasRanks && owners.some(({ rank }) => rank !== owners[0].rank));
  keepControlIf("threads", canChooseThreads);
  bindReset("select-all", PART_KEYS);
  byId("copy").addEventListener("click", () => {
    getSelection()?.selectAllChildren(byId("command"));
    // A page that is served without TLS has no clipboard, and the reader then copies what is selected.
    navigator.clipboard?.writeText(tableCommand()).catch(() => {});
  });
  watch(FIGURE_KEYS, showSelection);
  startSearch();
}
