// The summary of the whole run, with its findings first.

import { showing } from "model/findings.js";
import { formatShare } from "model/format.js";
import { measureNamed } from "model/measures.js";
import { profile } from "model/profile.js";
import { byId, element, showLegend, styled } from "widgets/elements.js";
import { link, withLinks } from "widgets/links.js";
import { activityColour } from "widgets/theme.js";

/** @param {Finding} finding */
function findingCard(finding) {
  const title = link(finding.title, () => {
    const changes = showing(finding);
    const isAboutMemory = finding.measures.includes("resident") && document.getElementById("memory");
    return { ...changes, at: changes.function ? "source" : isAboutMemory ? "memory" : "timeline" };
  });
  const card = element(
    "li",
    {},
    element("h3", {}, title),
    element(
      "p",
      {},
      ...withLinks(finding.text.replace(/^(the|one|every|threads) /, (word) => word[0].toUpperCase() + word.slice(1))),
    ),
    element("p", { className: "advice" }, finding.advice),
  );
  // A drag over its words is for copying them.
  card.onclick = () => getSelection()?.isCollapsed !== false && title.click();
  return card;
}

function showActivities() {
  const parts = profile.activities.flatMap(({ name, share }, id) =>
    share >= 0.0005 ? { name, share, background: `var(--${activityColour(id)})` } : [],
  );
  byId("activity-bar").append(
    ...parts.map(({ share, background }) => styled(element("i"), { flex: `${1000 * share}`, background })),
  );
  showLegend(
    byId("activity-legend"),
    parts.map(({ name, share, background }) => {
      const label = `${name} ${formatShare(share)}`;
      return [measureNamed(name) ? link(label, () => ({ measure: name, at: "functions" })) : label, background];
    }),
  );
  if (parts.length > 0) byId("activity-legend").append(element("li", {}, "of elapsed time"));
}

export function showSummary() {
  const { program, figures, findings, whyNoFindings, lines } = profile.summary;
  document.title = `${program} · strobo`;
  byId("program").textContent = program;
  byId("findings").append(...findings.map(findingCard));
  if (whyNoFindings)
    byId("findings").append(element("li", { className: "none" }, `${whyNoFindings.replace(/^none/, "No findings")}.`));
  for (const [label, text] of figures)
    byId("figures").append(element("div", {}, element("dt", {}, label), element("dd", {}, text)));
  showActivities();
  lines.forEach(({ kind, label, text }, at) => {
    const list = byId(
      kind === "warning" ? "warnings" : kind === "insight" && label !== "Activity" ? "insights" : "facts",
    );
    if (label !== lines[at - 1]?.label || kind !== lines[at - 1].kind) list.append(element("dt", {}, label));
    list.append(element("dd", { className: kind }, ...withLinks(text)));
  });
}
