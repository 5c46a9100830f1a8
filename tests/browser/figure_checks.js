// One selection drives every section, and its figures are those of the command.

import assert from "node:assert/strict";
import { assertShows, assertTableEqualsCommand, figuresOf, reportOf } from "./command.js";

/** @typedef {import("./driver.js").Driver} Driver */

/** @param {Driver} page */
async function assertFunctionEqualsCommand(page) {
  const name = await page.text("#source-name b");
  const command = await page.text("#command");
  /** @type {any[]} */
  const relatives = reportOf(`${command} --callers '${name}'`).rows;
  for (const relation of ["caller", "callee"]) {
    const shown = await page.cells(`#${relation}s tbody tr`);
    for (const row of relatives.filter((one) => one.relation === relation && !one.name.includes("<")))
      assertShows(
        shown.find(([other]) => other === row.name)?.[1],
        figuresOf(row, command)[1],
        `${relation} ${row.name}`,
      );
  }
  /** @type {any[]} */
  const lines = reportOf(`${command} --source '${name}'`).rows.filter((/** @type {any} */ row) => row.total_share > 0);
  const shown = await page.cells("#source-window tr[data-line]");
  assert(lines.length > 0);
  for (const row of lines) {
    const cells = shown.find((one) => one.at(-2) === `${row.line}`);
    const [self, total] = figuresOf(row, command);
    assertShows(cells?.[0], total, `total of line ${row.line}`);
    assertShows(cells?.[1], self, `self of line ${row.line}`);
  }
  const [branch] = reportOf(`${command} --tree`).rows.filter((/** @type {any} */ row) => row.name === name);
  assert(Math.abs((await page.frameShare(name)) - 100 * branch.total_share) <= 1, `the frame of ${name}`);
}

/** @type {(page: Driver, section: string, table: string, keys: Record<string, string>) => Promise<void>} */
async function assertSectionEqualsCommand(page, section, table, keys) {
  const command = await page.text(`${section} code`);
  const rows = await page.rows(table);
  /** @type {any[]} */
  const telling = reportOf(command).rows.filter(
    (/** @type {any} */ row) => row.self_seconds > 0.02 || row.writes > 1000,
  );
  assert(
    telling.some(({ name }) => !name.includes("<")),
    command,
  );
  for (const row of telling.filter(({ name }) => !name.includes("<"))) {
    const shown = rows.find((one) => Object.values(one)[0] === row.name);
    for (const [id, key] of Object.entries(keys)) assertShows(shown?.[id], row[key], `${key} of ${row.name}`);
  }
}

/** @type {import("./driver.js").Check[]} */
export const figureChecks = [
  [
    "a drag along the timeline chooses a time, in every section",
    "phased.html",
    async (page) => {
      await page.drag("#timeline-cells", [0.21, 0.2], [0.59, 0.3]);
      assert.equal(await page.text("#command"), "strobo report phased.strobo --time 0.4:1.2 --clock wall --own");
      assert.deepEqual(
        (await page.rows("#table")).map((row) => [row.function, row.self, row.total]),
        [
          ["stencil", "1.40", "1.40"],
          ["physics::Grid<…>::relax", "0.20", "1.60"],
          ["main", "0.00", "1.60"],
        ],
      );
      assert.deepEqual([await page.frameShare("stencil"), await page.frameShare("read_input")], [88, 0]);
      assert.deepEqual(await page.texts("#heat-functions > *"), ["total", "stencil", "physics::Grid<…>::relax"]);
      assert.match(await page.text("#source-name"), /^stencil · grid · total 1\.40 s \(87\.5%\)/);
      await assertTableEqualsCommand(page);
      await page.drag("#phase-cells", [0.99, 0.5], [0.91, 0.5]);
      assert.match(await page.text("#command"), / --time 1\.8: /);
      await page.click("#select-all");
      assert.equal(await page.frameShare("read_input"), 20);
    },
  ],

  [
    "ranks are chosen by a drag, by a label and by their numbers",
    "idle.html",
    async (page) => {
      await page.drag("#timeline-cells", [0.5, 0.005], [0.5, 0.497]);
      assert.match(await page.text("#command"), / --rank 0-(99\d|100\d) --clock/);
      await page.press("r");
      await page.page.keyboard.type(" Ranks 1234 , 7 - 9\n");
      assert.match(await page.text("#command"), / --rank 7-9,1234 /);
      assert.deepEqual(await page.texts("#heat-axis a"), ["rank 7", "rank 8", "rank 9", "rank 1234"]);
      await assertTableEqualsCommand(page);
      await page.click("#heat-axis a", "rank 1234");
      assert((await page.texts("#timeline-lanes a")).includes("rank 1234"));
      await page.pointAt("#heat-cells", 0.5, await page.heatRow("total"));
      assert.equal(await page.text("#heat-readout"), "total · rank 1234 on node19 · 2.00 s");
      for (const [id, text, problem] of [
        ["ranks", "2000", /no such rank.* 0-1999/],
        ["ranks", "x", /not a list/],
        ["time", "9:", /from 0 to 2/],
      ]) {
        await page.enter(`#${id}`, `${text}`);
        assert.match(await page.text("#remark"), /** @type {RegExp} */ (problem));
        assert.match(await page.text("#command"), / --rank 1234 --clock/);
        await page.press("Escape");
      }
      await page.enter("#time", "0.41s to 1.17 s");
      assert.equal(await page.value("#time"), "0.4:1.2");
    },
  ],

  [
    "a real run has the command's figures in every measure and selection",
    "real.html",
    async (page) => {
      const measures = await page.all("#measure option", (all) => all.map(({ value }) => value));
      for (const measure of [
        "elapsed",
        "cpu",
        "waiting",
        "mpi",
        "sleep",
        "page-faults",
        "written",
        "sent",
        "allocated",
        "held",
        "resident",
      ]) {
        assert(measures.includes(measure), `${measure} is not among ${measures}`);
        await page.select("#measure", measure);
        await assertTableEqualsCommand(page);
      }
      await page.enter("#time", "0.1:");
      await page.enter("#ranks", "1");
      await page.select("#frames", "all");
      for (const measure of ["resident", "page-faults", "elapsed"]) {
        await page.select("#measure", measure);
        await assertTableEqualsCommand(page);
      }
      await page.enter("#ranks", "");
      await page.enter("#threads", "thread 1");
      assert.match(await page.text("#command"), / --thread 1 --time 0\.1: /);
      await assertTableEqualsCommand(page);
    },
  ],

  [
    "a real run's callers, lines and frames are the command's",
    "real.html#function=read_input&ranks=0",
    async (page) => {
      await assertFunctionEqualsCommand(page);
      await page.select("#measure", "page-faults");
      await assertFunctionEqualsCommand(page);
      await page.select("#frames", "all");
      await page.select("#measure", "elapsed");
      await assertFunctionEqualsCommand(page);
    },
  ],

  [
    "loops, files, memory and messages follow the selection",
    "real.html#ranks=1",
    async (page) => {
      await assertSectionEqualsCommand(page, "#loops", "#loop-table", { self: "self_seconds", total: "total_seconds" });
      await assertSectionEqualsCommand(page, "#files", "#file-table", {
        writes: "writes",
        written: "written_bytes",
        seconds: "self_seconds",
      });
      const files = await page.rows("#file-table");
      assert.deepEqual(
        files.filter(({ file }) => file.includes("/state.")).map(({ writes }) => writes),
        ["5,000"],
      );
      const peak = reportOf("strobo report real --rank 1").totals.peak_memory_bytes;
      assertShows((await page.text("#memory-readout")).split(" · ")[1], peak, "the peak");
      assert.equal(await page.text("#matrix-readout"), "rank 1 to rank 0 · 93.8 KiB · 100.0% of all");
      await page.enter("#time", "0:0.1");
      assert.match(await page.text("#memory-readout"), /^0 to 0\.1 s/);
      await page.pointAt("#matrix-cells", 0.75, 0.25);
      assert.equal(await page.text("#matrix-readout"), "rank 0 to rank 1 · not selected");
    },
  ],

  [
    "instructions stand beside the source, and a click on a line marks its own",
    "real.html",
    async (page) => {
      await page.enter("#search", "Grid::relax region");
      await page.click("#table tbody a");
      assert.match(await page.text("#source-window .hottest"), /std::cos/);
      assert((await page.box("#assembly-window")).x > (await page.box("#source-window")).x);
      await page.click("#source-window .hottest td");
      assert.match(await page.text("#assembly-window .chosen"), /<cos/);
      assert.match(await page.text("#assembly-note"), /just after a slow instruction/);
    },
  ],

  [
    "a Python job has its functions and their source",
    "python.html#function=count_up",
    async (page) => {
      assert.match(await page.text("#source-window .hottest"), /total \+= sum/);
      assert.equal(await page.text("#callers a"), "<module>");
      await assertTableEqualsCommand(page);
    },
  ],

  [
    "a page that was made with filters keeps them in its command",
    "filtered.html",
    async (page) => {
      assert.equal(
        await page.text("#command"),
        "strobo report filtered.strobo --rank 2-6 --time 0.22:1.5 --clock wall --no-own",
      );
      await assertTableEqualsCommand(page);
      await page.enter("#ranks", "0-3");
      await page.enter("#time", ":0.5");
      assert.match(await page.text("#command"), / --rank 2-3 --time 0\.22:0\.5 /);
      await assertTableEqualsCommand(page);
    },
  ],

  [
    "a step is chosen, and a rank is compared only within its own",
    "steps.html",
    async (page) => {
      const row = await page.heatRow("solve");
      const [red, , blue] = await page.pointAt("#heat-cells", 0.98, row);
      assert.match(
        await page.text("#heat-readout"),
        /^solve · rank 1 of step 1 · 0\.80 s · 1\.00 times its step's mean/,
      );
      assert(Math.abs(red - blue) < 30);
      await page.pointAt("#heat-cells", 0.6, row);
      assert.match(await page.text("#heat-readout"), /^solve · rank 0 of step 1 · not measured/);
      await page.drag("#timeline-cells", [0.5, 0.1], [0.5, 0.6]);
      assert.match(await page.text("#command"), / --step 0 --rank 0-1 /);
      await page.select("#step", "1");
      assert.match(await page.text("#command"), / --step 1 /);
      await assertTableEqualsCommand(page);
    },
  ],

  [
    "new metrics and activities have their names, units and colours",
    "unheard_of.html",
    async (page) => {
      assert.match(await page.text("#activity-legend"), /tape 30\.0%/);
      assert.equal(await page.frameShare("step"), 80);
      assert.match(await page.text("#flame-status"), /moment when it was highest/);
      await page.pointAt("#heat-cells", 0.1, await page.heatRow("load"));
      assert.match(await page.text("#heat-readout"), /^load · rank 0 · 6\.00 MiB/);
      const [red, green, , opacity] = await page.pointAt("#timeline-cells", 0.61, 0.25);
      assert.match(await page.text("#timeline-readout"), /^rank 0 .* tape 100\.0%/);
      assert(red > green + 50 && opacity === 255);
      for (const measure of ["held", "copied", "stalled", "tape"]) {
        await page.select("#measure", measure);
        await assertTableEqualsCommand(page);
      }
      // The peak lies in the slice that ends at this moment.
      await page.open("unheard_of.html#time=0.15:");
      await assertTableEqualsCommand(page);
      assert.equal(await page.text("#selected"), "7.00 MiB held at the peak");
      await page.open("part_of_peak.html");
      await assertTableEqualsCommand(page);
    },
  ],

  [
    "a large job is exact by time, and says how far off it is by rank and time",
    "large.html#time=0.4:1.4",
    async (page) => {
      await assertTableEqualsCommand(page, 0.001);
      assert.doesNotMatch(await page.text("#remark"), /too small/);
      assert.match(await page.text("#timeline-status"), /steps of up to 0\.1 s/);
      await page.enter("#ranks", "9990-9999");
      const share = Number(/^([\d.]+)% is in stacks too small/.exec(await page.text("#remark"))?.[1]) / 100;
      assert(share > 0 && share < 0.02, await page.text("#remark"));
      await assertTableEqualsCommand(page, share * 10.2);
    },
  ],
];
