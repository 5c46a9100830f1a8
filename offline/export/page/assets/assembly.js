"use strict";
// The chosen function's instructions, beside its source. A click on a line marks the instructions made from it.

/**
 * The instruction's line in the chosen function, or 0 if it is another function's.
 * @param {Listing} listing
 * @param {ListedInstruction} instruction
 */
function lineOfInstruction(listing, [, , line, inlined, inlinedLine]) {
  if (inlined === chosenFunction.value) return inlinedLine;
  const isHolders =
    listing.holder === chosenFunction.value ||
    (profile.functions[chosenFunction.value].frame === "loop" && inlined < 0);
  return isHolders ? line : 0;
}

/** @param {Listing} listing */
function instructionRows(listing) {
  const most = Math.max(...listing.rows.map(([, share]) => share));
  return listing.rows.map((instruction) => {
    const [address, share, , , , loop, text] = instruction;
    const line = `${lineOfInstruction(listing, instruction) || ""}`;
    const row = element(
      "tr",
      {},
      barCell(share ? `${(100 * share).toFixed(1)}%` : "", share / (most || 1)),
      element("td", { className: "muted" }, `0x${address.toString(16)}`),
      element("td", { className: "muted" }, line),
      element("td", { className: "muted loop" }, loop),
      element("td", { className: "text" }, text),
    );
    row.dataset.line = line;
    row.classList.toggle("costliest", share > 0 && share === most);
    return row;
  });
}

/** @param {string} selector */
function scrollInstructionsTo(selector) {
  const pane = byId("assembly-window");
  const row = allWithin(pane, selector)[0];
  if (row) pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
}

function showInstructions() {
  const { listings, note } = profile.assembly;
  const listing = listings.find(({ functions }) => functions.includes(chosenFunction.value));
  byId("assembly-window").hidden = !listing;
  byId("assembly-note").textContent = [
    listing || !listings.length ? note : "",
    listing?.problem ? `It is shown without loops: ${listing.problem}.` : "",
    listing?.leftOut ? `${formatCount(listing.leftOut)} instructions are left out; --assembly lists all.` : "",
  ].join(" ");
  allWithin(byId("instructions"), "tbody")[0].replaceChildren(...(listing ? instructionRows(listing) : []));
  scrollInstructionsTo(".costliest");
}

function startAssembly() {
  const headings = ["CPU time", "address", "line", "loop", ""].map((text) => element("th", {}, text));
  allWithin(byId("instructions"), "thead")[0].append(element("tr", {}, ...headings));
  chosenFunction.onChange(showInstructions);
  showInstructions();
  byId("listing").addEventListener("click", ({ target }) => {
    const line = /** @type {HTMLElement} */ (target).closest("tr")?.querySelector("td:nth-last-child(2)")?.textContent;
    for (const row of allWithin(byId("instructions"), "tbody tr")) {
      row.classList.toggle("of-line", row.dataset.line === line);
    }
    scrollInstructionsTo(".of-line");
  });
}
