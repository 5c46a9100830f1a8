"use strict";
// The summary: what ran, its headline figures, and the findings.

function showActivity() {
  const parts = profile.summary.activities;
  const bars = parts.map((part) =>
    styled(element("i"), { flex: `${1000 * part.share}`, background: `var(--${activityColour(part)})` }),
  );
  byId("activity-bar").replaceChildren(...bars);
  const legend = parts.map((part) => [`${part.name} ${formatShare(part.share)}`, `var(--${activityColour(part)})`]);
  showLegend(byId("activity-legend"), legend);
}

function showSummary() {
  const { command, figures, lines } = profile.summary;
  document.title = `${command} · strobo`;
  byId("command").textContent = command;
  for (const [label, text] of figures) {
    byId("figures").append(element("div", {}, element("dt", {}, label), element("dd", {}, text)));
  }
  showActivity();
  // Advice stays with its finding.
  const order = { warning: 0, finding: 1, advice: 1, insight: 2, fact: 3, note: 4 };
  lines.sort((a, b) => order[a.kind] - order[b.kind]);
  lines.forEach(({ kind, label, text }, at) => {
    if (label !== lines[at - 1]?.label) byId("findings").append(element("dt", {}, label));
    byId("findings").append(element("dd", { className: kind }, text));
  });
}
