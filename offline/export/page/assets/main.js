// Starts each section. One that has nothing to say stays out.

import { chosenLanes } from "model/lanes.js";
import { measureNamed } from "model/measures.js";
import { profile } from "model/profile.js";
import { keyCount } from "model/stacks.js";
import { followHistory } from "model/state.js";
import { startAssembly } from "sections/assembly.js";
import { startBar, startNavigation } from "sections/bar.js";
import { startCalls } from "sections/calls.js";
import { startFiles } from "sections/files.js";
import { FlameGraph } from "sections/flame.js";
import { startFunctions } from "sections/functions.js";
import { startHeatMap } from "sections/heat_map.js";
import { startLoops } from "sections/loops.js";
import { startMatrix } from "sections/matrix.js";
import { startMemory } from "sections/memory.js";
import { startSource } from "sections/source.js";
import { showSummary } from "sections/summary.js";
import { startTimeline } from "sections/timeline.js";
import { byId } from "widgets/elements.js";
import { startKeys } from "widgets/keys.js";
import { startTheme } from "widgets/theme.js";

const { time, loops, files, memory, matrix } = profile;
const hasCosts = keyCount > 0 && time !== null;
const resident = measureNamed("resident");

/** @type {Record<string, false | null | undefined | (() => unknown)>} */
const sections = {
  timeline: hasCosts && chosenLanes().length > 0 && startTimeline,
  functions: hasCosts && startFunctions,
  flame: hasCosts && (() => new FlameGraph()),
  heat: hasCosts && chosenLanes().length > 1 && startHeatMap,
  source: hasCosts && (() => [startCalls, startSource, startAssembly].forEach((start) => start())),
  loops: loops && (() => startLoops(loops)),
  memory: memory && resident && (() => startMemory(memory, resident.cube)),
  files: files && (() => startFiles(files)),
  messages: matrix && (() => startMatrix(matrix)),
};

startTheme();
for (const [id, start] of Object.entries(sections)) if (!start) byId(id).remove();
byId("nothing").hidden = hasCosts;
document.body.classList.remove("loading");
showSummary();
startBar();
for (const start of Object.values(sections)) if (start) start();
startNavigation();
startKeys();
followHistory();
