// The chosen function's instructions, beside its source. A click on a line marks the instructions made from it.

import { Cube } from "model/cube.js";
import { formatCount, formatShare, sentences } from "model/format.js";
import { chosenFunction, withRegions } from "model/functions.js";
import { largest, sum } from "model/numbers.js";
import { profile } from "model/profile.js";
import { FIGURE_KEYS, isAllSelected, selectedPart } from "model/selection.js";
import { state, watch } from "model/state.js";
import { scrollToRow } from "sections/source.js";
import { allWithin, barCell, byId, element, styled } from "widgets/elements.js";

const { listings, note } = profile.assembly;
const cube = profile.assembly.cube ? new Cube(profile.assembly.cube) : undefined;
const keyCount = largest(listings.map(({ firstKey, rows }) => firstKey + rows.length));

/** Missing where the page knows them only for the whole run. */
function selectedShares(/** @type {Listing} */ { firstKey, rows }) {
  if (!cube?.has(selectedPart()) || cube.layerFor(selectedPart())?.trimmed) return undefined;
  const seconds = cube.sums(selectedPart(), keyCount).subarray(firstKey, firstKey + rows.length);
  const whole = sum(seconds);
  return seconds.map((some) => some / whole || 0);
}

/** @type {(listing: Listing, chosen: Set<number>) => HTMLElement[]} */
function instructionRows({ rows, holder }, chosen) {
  const isLoop = profile.functions[chosenFunction()].frame === "loop";
  return rows.map(([address, , line, inlined, inlinedLine, loop, text]) => {
    const ownLine = chosen.has(inlined) ? inlinedLine : chosen.has(holder) || (isLoop && inlined < 0) ? line : 0;
    const row = element(
      "tr",
      {},
      barCell("", 0),
      element("td", { className: "muted" }, `0x${address.toString(16)}`),
      element("td", { className: "muted" }, `${ownLine || ""}`),
      element("td", { className: "muted loop" }, loop),
      element("td", { className: "text" }, text),
    );
    row.dataset.line = `${ownLine}`;
    return row;
  });
}

/**
 * A listing can have thousands of rows, so only those that change are touched.
 * @param {ArrayLike<number>} shares
 */
function showShares(shares) {
  const most = largest(shares);
  allWithin(byId("assembly-window"), "tbody tr").forEach((row, at) => {
    const cell = /** @type {HTMLElement} */ (row.firstChild);
    const text = shares[at] ? formatShare(shares[at]) : "";
    if (text !== cell.textContent) cell.textContent = text;
    if (text || cell.style.getPropertyValue("--share") !== "0")
      styled(cell, { "--share": `${shares[at] / most || 0}` });
    row.classList.toggle("costliest", most > 0 && shares[at] === most);
  });
}

function markInstructions() {
  const pane = byId("assembly-window");
  for (const row of allWithin(pane, "tbody tr")) row.classList.toggle("chosen", row.dataset.line === state.line);
  scrollToRow(pane, ".chosen, .costliest");
}

let listedFunction = NaN;

function showInstructions() {
  const chosen = chosenFunction() < 0 ? new Set() : withRegions(chosenFunction());
  const listing = listings.find(({ functions }) => functions.some((id) => chosen.has(id)));
  const shares = listing && selectedShares(listing);
  byId("assembly-window").hidden = !listing;
  byId("assembly-note").textContent = sentences(
    listing &&
      listing.holder >= 0 &&
      listing.holder !== chosenFunction() &&
      `These are the instructions of ${profile.functions[listing.holder].name}.`,
    (listing || listings.length === 0) && note,
    listing &&
      !shares &&
      !isAllSelected() &&
      "These shares are of the whole run: the page has no room for them by rank and time.",
    listing?.problem && `It is shown without loops: ${listing.problem}.`,
    listing?.leftOut && `${formatCount(listing.leftOut)} instructions are left out; --assembly lists all.`,
  );
  const isNew = listedFunction !== chosenFunction();
  listedFunction = chosenFunction();
  if (isNew)
    allWithin(byId("assembly-window"), "tbody")[0].replaceChildren(
      ...(listing ? instructionRows(listing, chosen) : []),
    );
  if (listing) showShares(shares ?? listing.rows.map(([, share]) => share));
  if (isNew) markInstructions();
}

export function startAssembly() {
  watch([...FIGURE_KEYS, "function"], showInstructions);
  watch(["line"], markInstructions);
}
