// Drives the pages that tests/end_to_end/export/page_test.cpp wrote into the working directory.
// made_up_profiles.h says what they hold.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { startBrowser } from "./browser.js";

const browser = await startBrowser();
after(() => browser.close());
const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });

/** @type {string[]} Errors, and requests for anything but the page itself. */
const complaints = [];
page.on("pageerror", (error) => complaints.push(`${error.stack}`));
page.on("console", (message) => complaints.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));

/** @type {(behaviour: string, file: string, body: () => Promise<void>) => unknown} */
const check = (behaviour, file, body) =>
  test(behaviour, async () => {
    await page.goto(pathToFileURL(file).href);
    await body();
    assert.deepEqual(complaints.splice(0), []);
  });

/** @type {(selector: string) => Promise<string>} */
const text = (selector) => page.locator(selector).innerText();
/** @type {(name: string) => import("playwright-core").Locator} */
const frame = (name) => page.locator("#frames").getByLabel(name, { exact: true });
/** @type {(name: string) => Promise<number>} */
const frameShare = async (name) =>
  Math.round((100 * (await boxOf(frame(name))).width) / (await boxOf(page.locator("#frames"))).width);
const tableNames = () => page.locator("#table tbody td:first-child").allInnerTexts();
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

/** @param {string[]} keys */
async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {import("playwright-core").Locator} locator */
async function boxOf(locator) {
  const box = await locator.boundingBox();
  assert(box);
  return box;
}

/**
 * Moves the pointer to a place on a canvas, given as shares of its size, and returns the colour drawn there.
 * @type {(selector: string, x: number, y: number) => Promise<number[]>}
 */
async function pointAt(selector, x, y) {
  const canvas = page.locator(selector);
  await canvas.scrollIntoViewIfNeeded();
  const colour = await canvas.evaluate(
    async (/** @type {HTMLCanvasElement} */ node, place) => {
      await new Promise(requestAnimationFrame);
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy?.drawImage(node, -Math.floor(place.x * node.width), -Math.floor(place.y * node.height));
      return [...(copy?.getImageData(0, 0, 1, 1).data ?? [])];
    },
    { x, y },
  );
  const box = await boxOf(canvas);
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
  return colour;
}

check("the summary gives the run and names the slowest rank", "solver.html", async () => {
  assert.equal(await text("h1"), "./solver --steps 20");
  assert.match(await text("#figures"), /CPU time\s+4\.00 s\s+Ranks\s+2\b/);
  assert.match(await text("#activity-legend"), /compute 80\.0%\s+mpi 20\.0%/);
  assert.match(await text("#findings"), /rank 1 is slowest/);
});

check("the table sorts and searches, and a row leads to its source", "solver.html", async () => {
  assert.match(await text("#table tbody tr:first-child"), /^kernel\s+solver\s+2\.00\s+50\.0%/);
  await page.getByTitle("Sort by total").click();
  assert.deepEqual((await tableNames()).slice(0, 3), ["main", "solve", "kernel"]);
  await page.getByTitle("Sort by total").click();
  assert.equal((await tableNames()).at(-1), "main");
  await page.getByTitle("Sort by function").click();
  assert.deepEqual((await tableNames()).slice(0, 2), ["descend", "helper"]);
  await page.locator("#table").getByText("solve", { exact: true }).click();
  assert.match(await text("#listing .hottest"), /0\.80 s\s+9\s+finish_boundary\(\);$/);
  await page.locator("#search").fill(" DESC ");
  assert.deepEqual(await tableNames(), ["descend"]);
  assert.match(await text("#flame-status"), /Matches: 0\.20 s \(5\.0%\)/);
});

check("the flame graph zooms and changes its metric", "solver.html", async () => {
  assert.deepEqual([await frameShare("solve"), await frameShare("kernel")], [70, 50]);
  await frame("solve").click();
  assert.deepEqual([await frameShare("solve"), await frameShare("kernel")], [100, 71]);
  assert.equal(await frame("MPI_Wait").count(), 0);
  assert.match(await text("#flame-readout"), /total 2\.80 s \(70\.0%\) · self 0\.80 s/);
  await page.locator("#flame-reset").click();
  assert.equal(await frameShare("[unknown callers]"), 5);
  await page.locator("#flame-metric").selectOption("page-faults");
  assert.equal(await frameShare("kernel"), 100);
  assert.match(await text("#flame-status"), /estimated/);
});

check("the heat map and the timeline show who did what, and when", "solver.html", async () => {
  const [red, , blue] = await pointAt("#heat-cells", 0.9, 0.3);
  assert.match(await text("#heat-readout"), /^solve · rank 1 · 0\.80 s · 2\.00 times/);
  assert(red > blue + 100);
  const computing = await pointAt("#timeline-cells", 0.11, 0.25);
  assert.match(await text("#timeline-readout"), /^rank 0 · 0\.20 s to 0\.25 s · compute 100% · most time in kernel/);
  assert.deepEqual(await pointAt("#timeline-cells", 0.91, 0.75), computing);
  assert.notDeepEqual(await pointAt("#timeline-cells", 0.91, 0.25), computing);
  assert.match(await text("#timeline-readout"), /^rank 0 .* mpi 100% · most time in MPI_Wait/);
  await pointAt("#phase-cells", 0.91, 0.5);
  assert.match(await text("#timeline-readout"), /solve 50% · MPI_Wait 50%/);
});

check("every section works from the keyboard", "solver.html", async () => {
  assert.match(await text("#listing .hottest"), /2\.00 s\s+3 {0,1}\s+sum \+= v\[i\] \* v\[i\];$/);
  assert.match(await text("#listing"), /2,000\s+4\s+fresh\[i\]/);
  await press("/", "s", "o", "l", "v", "Enter", "ArrowDown", "Enter");
  assert.match(await text("#source-name"), /^solve · solver/);
  await press("/", "Escape", "3", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
  assert.equal(await frameShare("MPI_Wait"), 100);
  await press("Escape");
  assert.equal(await frameShare("MPI_Wait"), 20);
  await press("4", "ArrowRight", "ArrowDown", "ArrowDown");
  assert.match(await text("#heat-readout"), /^MPI_Wait · rank 1 · 0\.00 s/);
  await press("5", "Shift+ArrowRight", "ArrowDown");
  assert.match(await text("#timeline-readout"), /^rank 1 · 0\.50 s/);
  await press("?");
  assert(await page.locator("#keys").isVisible());
});

check("the theme follows the system, and can be switched", "solver.html", async () => {
  const light = await background();
  const lightCell = await pointAt("#heat-cells", 0.1, 0.1);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("button", { name: "Light" }).waitFor();
  assert.notEqual(await background(), light);
  assert.notDeepEqual(await pointAt("#heat-cells", 0.1, 0.1), lightCell);
  await press("t");
  assert.equal(await background(), light);
  await page.emulateMedia({ colorScheme: "light" });
});

check("new metrics and activities have their names, units and colours", "unheard_of.html", async () => {
  assert.match(await text("#activity-legend"), /tape 30\.0%/);
  assert.match(await text("#table tbody tr:first-child"), /^step\s+solver\s+8\.00 MiB/);
  assert.match(await text("#listing .hottest"), /6\.00 MiB\s+8\.00 MiB/);
  assert.equal(await frameShare("step"), 80);
  assert.match(await text("#flame-status"), /moment when it was highest/);
  await pointAt("#heat-cells", 0.1, 0.9);
  assert.match(await text("#heat-readout"), /^load · rank 0 · 6\.00 MiB/);
  const [red, green, , opacity] = await pointAt("#timeline-cells", 0.61, 0.25);
  assert.match(await text("#timeline-readout"), /^rank 0 .* tape 100%/);
  assert(red > green + 50 && opacity === 255);
});

check("names stay text", "hostile.html", async () => {
  const cells = await page.locator("#table tbody td:first-child").all();
  const names = await Promise.all(cells.map((cell) => cell.getAttribute("title")));
  assert((await tableNames()).includes(`<img src=x onerror="document.title='run'">`));
  assert.equal(names.length, 12);
  for (const name of ["<!--<script>", "two\\nfn=lines 7", "bad\\xff\\xfe utf-8", "PROFILE_DATA π"]) {
    assert(names.includes(name), `${name} is not among ${names}`);
  }
  for (const row of await page.locator("#table tbody tr").all()) await row.click();
  for (const selector of ["h1", "#findings", "#source-name", "#listing"]) {
    assert((await text(selector)).includes("</script><script>document.title="), selector);
  }
  assert.equal(await page.locator("img, main script").count(), 0);
  assert.notEqual(await page.title(), "run");
});

check("one slow rank among 10,000 is seen, and can be zoomed to", "large.html", async () => {
  const solveRow = (await page.locator("#heat-functions button").allInnerTexts()).indexOf("solve");
  assert.notEqual(solveRow, -1);
  const [red, , blue] = await pointAt("#heat-cells", 0.9997, (solveRow + 0.5) / 16);
  assert(red > blue + 100);
  assert.match(await text("#heat-readout"), /^solve · rank 9999 on node156 · 0\.80 s/);
  await page.mouse.down();
  await pointAt("#heat-cells", 0.99, (solveRow + 0.5) / 16);
  await page.mouse.up();
  assert.match(await text("#timeline-status"), /Showing rank 9[89]\d\d to rank 9999/);
  await press("2", "End");
  assert.equal((await tableNames()).length, 306);
});

check("what is left out for size is said to be", "sprawling.html", async () => {
  assert.match(await text("#table-status"), /smallest are left out/);
  assert.match(await text("#flame-status"), /or less are left out/);
  assert.match(await text("#source-note"), /cheapest lines are left out/);
  assert((await tableNames()).includes("kernel"));
});

check("a rank is compared only with those of its step", "steps.html", async () => {
  const row = (await page.locator("#heat-functions button").allInnerTexts()).indexOf("solve");
  const rows = await page.locator("#heat-functions button").count();
  const [red, , blue] = await pointAt("#heat-cells", 0.98, (row + 0.5) / rows);
  assert.match(await text("#heat-readout"), /^solve · rank 1 of step 1 · 0\.80 s · 1\.00 times its step's mean/);
  assert(Math.abs(red - blue) < 30);
  await pointAt("#heat-cells", 0.6, (row + 0.5) / rows);
  assert.match(await text("#heat-readout"), /^solve · rank 0 of step 1 · not measured/);
});

check("a missing rank is not shown as idle", "missing.html", async () => {
  assert.match(await text("#findings .warning"), /rank 2 left no profile/);
  await pointAt("#heat-cells", 0.9, 0.1);
  assert.match(await text("#heat-readout"), /rank 2 · not measured/);
});

check("a profile without samples says so", "empty.html", async () => {
  assert.equal(await page.getByText("Nothing was sampled.").count(), 5);
});

check("a real run shows its hot function's source", "real.html", async () => {
  assert.equal((await tableNames())[0], "diffuse");
  assert.match(await text("#listing .file"), /heat\.c$/);
  assert.match(await text("#table-notes"), /^\* Placed by timer samples/);
  assert.match(await text("#listing .hottest"), /\d s\s/);
});

check("the matrix of ranks is drawn, and read by pointer and keys", "messages.html", async () => {
  assert.match(await text("#matrix-status"), /each rank, in rows.* 768 B more had no one receiver/);
  const [busy, faint, idle] = [
    await pointAt("#matrix-cells", 0.3, 0.05),
    await pointAt("#matrix-cells", 0.05, 0.3),
    await pointAt("#matrix-cells", 0.55, 0.05),
  ];
  assert(busy[2] < faint[2] - 50 && faint[2] < idle[2], `${busy} ${faint} ${idle}`);
  assert.equal(await text("#matrix-readout"), "rank 0 to rank 2 · 0 B");
  await press("7", "ArrowDown");
  assert.equal(await text("#matrix-readout"), "rank 1 to rank 2 · 1.00 MiB · 33.3% of all");
  await press("ArrowDown");
  assert.equal(await text("#matrix-readout"), "rank 2 to rank 2 · not measured");
  await page.locator("#matrix-scale").selectOption("logarithmic");
  assert.equal(await text("#matrix-low"), "1.00 KiB");
});

check("a large job's matrix has groups of ranks", "grouped_messages.html", async () => {
  await press("7", "ArrowRight");
  assert.match(await text("#matrix-readout"), /^ranks 0-3 to ranks 4-7 · at least 1\.00 MiB/);
  await press(...Array(8).fill("Shift+ArrowDown"), ...Array(8).fill("Shift+ArrowRight"));
  assert.match(await text("#matrix-readout"), /^ranks 300-302 to ranks 300-302 · 2\.00 MiB/);
});

check("a run without messages has no matrix", "solver.html", async () => {
  assert.equal(await page.locator("#messages").count(), 0);
  assert.doesNotMatch(await text("nav"), /Messages/);
});

check("instructions stand beside the source, and a click on a line marks its own", "real.html", async () => {
  assert.match(await text("#instructions .costliest >> nth=0"), /\d%\s+0x[0-9a-f]+\s.*\| :\d+/);
  assert((await boxOf(page.locator("#assembly-window"))).x > (await boxOf(page.locator("#source-window"))).x);
  await page.locator("#listing .hottest").click();
  assert((await page.locator("#instructions .of-line").count()) > 0);
  assert.match(await text("#assembly-note"), /just after a slow instruction/);
});
