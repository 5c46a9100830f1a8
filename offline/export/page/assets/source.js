"use strict";
// The chosen function's source, with the costs of each line.

const LINES_BEFORE = 6;
const LINES_AFTER = 3;

/** @param {number} id */
function showSourceOf(id) {
  chosenFunction.set(id);
  goTo("source");
}

/** @type {(line: CostedLine) => number} */
const selfOfLine = (line) => line[4][profile.metric];

/**
 * @param {CostedLine | undefined} line
 * @param {number} fullBar
 */
function lineFigures(line, fullBar) {
  const [, , , total, selves] = line ?? [0, 0, 0, 0, []];
  /** @type {(metric: Metric, amount: number) => string} */
  const text = (metric, amount) => (amount ? formatAmount(metric, amount) : "");
  const cells = profile.metrics.map((metric, at) =>
    at === profile.metric
      ? barCell(text(metric, selves[at]), (selves[at] ?? 0) / fullBar)
      : element("td", {}, text(metric, selves[at])),
  );
  if (!profile.source.stacks) return cells;
  return [element("td", { className: "muted" }, text(profile.metrics[profile.metric], total)), ...cells];
}

/**
 * @param {number} file
 * @param {CostedLine[]} lines The function's lines in that file.
 * @param {CostedLine} hottest
 */
function fileRows(file, lines, hottest) {
  const { path, text } = profile.source.files[file];
  const costs = new Map(lines.map((line) => [line[2], line]));
  const [first, last] = [Math.min(...costs.keys()) - LINES_BEFORE, Math.max(...costs.keys()) + LINES_AFTER];
  const texts = new Map(text.filter(([number]) => number >= first && number <= last));
  const numbers = [...new Set([...texts.keys(), ...costs.keys()])].sort((a, b) => a - b);
  const title = texts.size ? path : `${path} (the page doesn't hold its text)`;
  const rows = numbers.map((number, at) => {
    const row = element(
      "tr",
      {},
      ...lineFigures(costs.get(number), selfOfLine(hottest) || 1),
      element("td", { className: "muted" }, `${number}`),
      element("td", { className: "text" }, texts.get(number) ?? ""),
    );
    row.classList.toggle("hottest", costs.get(number) === hottest);
    row.classList.toggle("after-gap", texts.size > 0 && number > numbers[at - 1] + 1);
    return row;
  });
  return [element("tr", { className: "file" }, element("td", { colSpan: rows[0].cells.length }, title)), ...rows];
}

/** @param {number} id */
function showListing(id) {
  const { name, fullName, module } = profile.functions[id];
  showReadout(byId("source-name"), fullName ?? name, [module]);
  const lines = profile.source.lines.filter(([owner]) => owner === id);
  lines.sort((a, b) => selfOfLine(b) - selfOfLine(a) || b[3] - a[3]);
  const { leftOut } = profile.source;
  byId("source-note").textContent = [
    lines.length ? "" : "No source lines are known here. They need -g, or the library's debug symbols.",
    leftOut ? `The profile's ${formatCount(leftOut)} cheapest lines are left out; --by line lists all.` : "",
  ].join(" ");
  const pane = byId("source-window");
  pane.hidden = lines.length === 0;
  const rows = [...new Set(lines.map((line) => line[1]))].flatMap((file) => {
    const inFile = lines.filter((line) => line[1] === file);
    return fileRows(file, inFile, lines[0]);
  });
  allWithin(pane, "tbody")[0].replaceChildren(...rows);
  pane.scrollTop = (allWithin(pane, ".hottest")[0]?.offsetTop ?? 0) - pane.clientHeight / 2;
}

function startSource() {
  const estimated = profile.metrics[profile.metric].callersEstimated;
  const headings = [
    ...(profile.source.stacks ? [estimated ? "with callees~" : "with callees"] : []),
    ...profile.metrics.map(({ name, byDeltas }) => (byDeltas ? `${name}*` : name)),
    "line",
    "",
  ];
  allWithin(byId("listing"), "thead")[0].append(element("tr", {}, ...headings.map((text) => element("th", {}, text))));
  chosenFunction.onChange(() => showListing(chosenFunction.value));
  const { files, lines } = profile.source;
  const withText = new Set(lines.filter(([, file]) => files[file].text.length).map(([owner]) => owner));
  const ranked = profile.table.rows.map((row) => row.function);
  chosenFunction.set(ranked.find((id) => withText.has(id)) ?? ranked[0]);
}
