"use strict";
// Starts each section, and handles the keys that work everywhere.

function startSearch() {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const update = () => searchWords.set(search.value.toLowerCase().split(/\s+/).filter(Boolean));
  const goToResults = () => goTo("functions");
  search.addEventListener("input", update);
  onKeys(search, {
    Enter: goToResults,
    ArrowDown: goToResults,
    Escape: () => {
      search.value = "";
      update();
      search.blur();
    },
  });
}

function startKeys() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("keys"));
  const showKeys = () => dialog.open || dialog.showModal();
  byId("show-keys").addEventListener("click", showKeys);
  byId("last-section-key").textContent = `${allWithin(document, "section").length}`;
  onKeys(document.documentElement, {
    ...Object.fromEntries(allWithin(document, "section").map(({ id }, at) => [at + 1, () => goTo(id)])),
    "/": () => byId("search").focus(),
    "?": showKeys,
    t: switchTheme,
  });
}

/** @type {(id: string, hasData: boolean, start: () => unknown) => void} */
function startSection(id, hasData, start) {
  if (hasData) {
    start();
    return;
  }
  const note = element("p", {}, "Nothing was sampled.");
  byId(id).replaceChildren(element("div", { className: "heading" }, ...allWithin(byId(id), "h2"), note));
}

startTheme();
showSummary();
startLanes();
startSection("functions", profile.table.rows.length > 0, () => new FunctionTable());
startSection("flame", profile.tree.parents.length > 1, () => new FlameGraph());
startSection("heat", profile.heat.length > 0, () => new HeatMap());
startSection("timeline", profile.timeline.columns > 0, () => new Timeline());
startSection("source", profile.table.rows.length > 0, startSource);
if (profile.matrix) new RankMatrix(profile.matrix);
else for (const part of allWithin(document, '#messages, nav [href="#messages"]')) part.remove();
if (profile.table.rows.length > 0) startAssembly();
startSearch();
startKeys();
