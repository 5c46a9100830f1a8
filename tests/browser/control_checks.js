// Findings, links, keys, the address and the layout. phased_job.h and made_up_profiles.h say what the pages hold.

import assert from "node:assert/strict";

/** @typedef {import("./driver.js").Driver} Driver */

/** @type {(page: Driver) => Promise<string[]>} */
const tableNames = (page) => page.texts("#table tbody td:first-child");
/** @type {(page: Driver) => Promise<number>} */
const scrolled = (page) => page.page.evaluate(() => Math.round(scrollY));
const RELAX = "physics::Grid<…>::relax";

/** @type {import("./driver.js").Check[]} */
export const controlChecks = [
  [
    "it opens on its findings, and a click selects what one is about",
    "idle.html",
    async (page) => {
      assert.match(await page.text("#findings h3"), /^serial, could save 0\.60 s/);
      assert((await page.box("#findings h3")).y < 200);
      assert.deepEqual(await page.texts("#findings li:first-child p a"), ["rank 1234", "rebin"]);
      await page.click("#findings .advice");
      assert.equal(
        await page.text("#command"),
        "strobo report idle.strobo --rank 1234 --time 1.2:1.8 --clock wall --own",
      );
      assert.match(await page.text("#source-name"), /^rebin · grid · total 0\.60 s \(100\.0%\)/);
      assert((await scrolled(page)) > 500);
      await page.goInHistory(-1);
      assert.deepEqual([await scrolled(page), await page.value("#ranks")], [0, ""]);
    },
  ],

  [
    "a library's function that the summary names is a link too",
    "phased.html",
    async (page) => {
      await page.click("#insights a", "MPI_Wait");
      assert.equal(await page.value("#frames"), "all");
      assert.match(await page.text("#source-name"), /^MPI_Wait · MPI · total 0\.60 s \(15\.0%\)/);
      assert.match(await page.text("#insights"), /15\.0% of elapsed time in MPI_Wait/);
      await page.click("#callers a", "main");
      assert.deepEqual(await page.texts("#callees a"), [RELAX, "read_input", "rebin", "MPI_Wait", "pause"]);
    },
  ],

  [
    "the user's code comes first, and waiting has frames",
    "phased.html",
    async (page) => {
      assert((await page.texts("#phase-legend a")).includes("read_input"));
      assert.doesNotMatch(await page.text("#timeline"), /compare/);
      assert.equal(await page.frameShare("pause"), 10);
      const colourOfPause = async () => {
        const at = (await page.texts("#phase-legend li")).indexOf("pause");
        return page.one(`#phase-legend li:nth-child(${at + 1}) i`, (swatch) => swatch.style.background);
      };
      const colour = await colourOfPause();
      await page.select("#measure", "waiting");
      assert.equal(await colourOfPause(), colour);
      await page.select("#measure", "elapsed");
      await page.select("#frames", "all");
      assert.match(await page.text("#phase-legend"), /compare/);
      await page.select("#measure", "waiting");
      assert.deepEqual([await page.frameShare("MPI_Wait"), await page.frameShare("nanosleep")], [60, 40]);
      await page.pointAt("#heat-cells", 0.2, await page.heatRow("total"));
      assert.match(await page.text("#heat-readout"), /^total · rank 0 · 0\.80 s/);
      await page.click("#table a", "pause");
      assert.deepEqual(await page.cells("#source-window .hottest"), [
        ["0.40", "", "8", "void pause() { nanosleep(); }"],
      ]);
    },
  ],

  [
    "the source marks the line that costs most with its callees",
    "phased.html",
    async (page) => {
      await page.click("#table a", RELAX);
      assert.deepEqual(await page.cells("#source-window .hottest"), [["1.40", "", "6", "    stencil();"]]);
    },
  ],

  [
    "the summary has one CPU time",
    "real.html",
    async (page) => {
      const [time] = await page.texts("#figures div:nth-child(2) dd");
      assert.doesNotMatch(await page.text("#summary"), / s of CPU time/);
      await page.select("#measure", "cpu");
      assert((await page.text("#selected")).startsWith(`${time} of CPU time`));
    },
  ],

  [
    "typing in the search box moves nothing, and Esc clears it from the results",
    "real.html#frames=all",
    async (page) => {
      await page.click("nav a", "Flame graph");
      const before = await scrolled(page);
      await page.click("#search");
      await page.page.keyboard.type("read_inp");
      await page.settle();
      assert.equal(await scrolled(page), before);
      assert.match(await page.text("#flame-status"), /^Matches: /);
      await page.press("Enter", "Escape");
      assert.equal(await page.value("#search"), "");
      assert((await tableNames(page)).length > 10);
    },
  ],

  [
    "a name is found with or without its template arguments",
    "phased.html",
    async (page) => {
      for (const text of [
        "Grid::relax",
        RELAX,
        " grid<double>::RELAX ",
        "…ics::Grid<…>::relax (inlined)",
        "Grid::relax()",
      ]) {
        await page.enter("#search", text);
        assert.deepEqual(await tableNames(page), [RELAX], text);
      }
      await page.enter("#search", "Grid<float>::relax");
      assert.deepEqual(await tableNames(page), []);
      await page.enter("#search", "basic_string::compare");
      await page.click("#table-status a");
      assert.deepEqual(await tableNames(page), ["std::basic_string<…>::compare"]);
    },
  ],

  [
    "the table fits, and a column that is sorted by stays in view",
    "real.html",
    async (page) => {
      const overflow = () => page.one("#table", (node) => node.scrollWidth - node.clientWidth);
      assert.equal(await overflow(), 0);
      await page.click('#table [data-column="total"] button');
      assert.equal((await tableNames(page))[0], "main");
      await page.resize(700, 720);
      assert((await overflow()) > 100);
      for (const order of ["ascending", "descending"]) {
        await page.click("#table th:last-child button");
        const right = await page.one(`#table [aria-sort="${order}"]`, (node) => node.getBoundingClientRect().right);
        assert(right <= 700, `${right}`);
      }
    },
  ],

  [
    "Back, Forward, a reload and the address restore the state",
    "phased.html",
    async (page) => {
      await page.click("#table a", "rebin");
      const atSource = await scrolled(page);
      await page.click(".frame", RELAX);
      await page.drag("#timeline-cells", [0.21, 0.2], [0.24, 0.2]);
      const look = async () => [
        await page.text("#source-name b"),
        await page.frameShare("stencil"),
        await page.value("#time"),
      ];
      const last = ["physics::Grid<double>::relax", 0, "0.4:0.5"];
      assert.deepEqual(await look(), last);
      const address = await page.page.evaluate(() => location.hash);
      await page.goInHistory(-1);
      assert.deepEqual(await look(), [last[0], 88, ""]);
      await page.goInHistory(-1);
      assert.deepEqual(await look(), ["rebin", 35, ""]);
      await page.page.reload();
      await page.waitForStart();
      assert.deepEqual(await look(), ["rebin", 35, ""]);
      assert((await scrolled(page)) > atSource / 3);
      await page.goInHistory(1);
      assert.deepEqual(await look(), [last[0], 88, ""]);
      await page.open(`phased.html${address}`);
      assert.deepEqual(await look(), last);
      await page.open("phased.html#ranks=9&function=gone&frame=999&timeZoom=5-1&sort=x&measure=y&step=z");
      assert.match(await page.text("#remark"), /no step z/);
      assert.equal(await page.frameShare("stencil"), 35);
    },
  ],

  [
    "+ zooms the chart under the pointer, and Esc goes back",
    "idle.html",
    async (page) => {
      for (const [chart, labels] of [
        ["#timeline-cells", "#timeline-axis"],
        ["#heat-cells", "#heat-axis"],
      ]) {
        const before = await page.text(labels);
        await page.pointAt(chart, 0.9, 0.5);
        await page.press("+");
        assert.doesNotMatch(await page.text(labels), /^(0 s|rank 0)/);
        await page.press("Escape");
        assert.equal(await page.text(labels), before);
      }
      const { x, y } = await page.box(".frame", "read_input");
      await page.page.mouse.move(x + 5, y + 5);
      await page.press("+");
      assert.equal(await page.frameShare("read_input"), 100);
      await page.press("-");
      assert.equal(await page.frameShare("read_input"), 20);
    },
  ],

  [
    "the slowest of 2,000 ranks is seen in a narrow window, among idle ones",
    "idle.html",
    async (page) => {
      await page.resize(640, 720);
      const row = await page.heatRow("stencil");
      const usual = await page.pointAt("#heat-cells", 0.2, row);
      const near = [];
      for (const rank of [1230, 1234, 1238]) {
        const [, , blue] = await page.pointAt("#heat-cells", rank / 2000, row);
        near.push({ blue, readout: await page.text("#heat-readout") });
      }
      const [slow] = near.sort((a, b) => a.blue - b.blue);
      assert(usual[0] >= usual[2] && slow.blue < usual[2] - 30, `${slow.blue} against ${usual}`);
      assert.match(slow.readout, /^stencil · rank 1234 on node19 · 0\.90 s/);
    },
  ],

  [
    "a small window has whole readouts and the ends of names, and a larger one its labels again",
    "phased.html",
    async (page) => {
      const labelled = async () => (await page.texts(".frame")).filter(Boolean).length;
      const all = await labelled();
      await page.resize(330, 400);
      assert((await labelled()) < all);
      await page.pointAt("#timeline-cells", 0.3, 0.2);
      const cut = await page.all(".readout, #heat-functions .scope + *, html", (nodes) =>
        nodes
          .filter(
            (node) =>
              node.scrollWidth > node.clientWidth + 1 ||
              (node.matches("p") && node.scrollHeight > node.clientHeight + 1),
          )
          .map((node) => node.textContent?.slice(0, 50)),
      );
      assert.deepEqual(cut, []);
      assert.equal(await page.text("#heat-functions .scope + *"), "relax");
      assert(await page.one("#timeline-readout", (node) => node.getBoundingClientRect().bottom <= innerHeight + 1));
      await page.resize(1280, 720);
      assert.equal(await labelled(), all);
    },
  ],

  [
    "every section works from the keyboard",
    "solver.html#frames=all",
    async (page) => {
      await page.page.mouse.move(0, 0);
      assert.deepEqual(await page.cells("#source-window .hottest"), [
        ["2.00", "2.00", "", "3", "        sum += v[i] * v[i];"],
      ]);
      await page.press("/", "s", "o", "l", "v", "Enter", "ArrowDown", "Enter");
      assert.match(await page.text("#source-name"), /^solve · solver/);
      await page.press("Escape", "4", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
      assert.equal(await page.frameShare("MPI_Wait"), 100);
      await page.press("Escape");
      assert.equal(await page.frameShare("MPI_Wait"), 20);
      await page.press("5", "ArrowRight", "ArrowDown");
      assert.match(await page.text("#heat-readout"), /^working · rank 1 · 2\.00 s/);
      await page.press("2", "Shift+ArrowRight", "ArrowDown");
      assert.match(
        await page.text("#timeline-readout"),
        /^rank 1 · 0\.5 to 0\.55 s · compute 100\.0% · most in kernel/,
      );
      await page.press(" ", "ArrowRight", "Enter");
      assert.equal(await page.value("#time"), "0.5:0.6");
      await page.press("Escape", "?");
      assert.equal(await page.value("#time"), "");
      assert(await page.page.$("#keys[open]"));
    },
  ],

  [
    "the theme can be switched",
    "solver.html",
    async (page) => {
      const look = async () => [
        await page.page.evaluate(() => getComputedStyle(document.body).backgroundColor),
        await page.pointAt("#heat-cells", 0.1, 0.05),
      ];
      const light = await look();
      await page.press("t");
      (await look()).forEach((colour, at) => assert.notDeepEqual(colour, light[at]));
    },
  ],

  [
    "names stay text",
    "hostile.html",
    async (page) => {
      const names = await page.all("#table tbody td:first-child a", (all) => all.map(({ title }) => title));
      assert((await tableNames(page)).includes(`<img src=x onerror="document.title='run'">`));
      assert.equal(names.length, 12);
      for (const name of ["<!--<script>", "two\\nfn=lines 7", "bad\\xff\\xfe utf-8", "PROFILE_DATA π"])
        assert(names.includes(name), `${name} is not among ${names}`);
      await page.press("3", ...names.map(() => "ArrowDown"), "Home", "Enter");
      await page.page.reload();
      await page.waitForStart();
      for (const selector of ["h1", "#warnings", "#source-name", "#source-window"])
        assert((await page.text(selector)).includes("</script><script>document.title="), selector);
      assert.equal((await page.page.$$("img, main script")).length, 0);
      assert.notEqual(await page.page.title(), "run");
    },
  ],

  [
    "what is left out for size is said to be",
    "sprawling.html",
    async (page) => {
      assert.match(await page.text("#remark"), /^\d\.\d% is in stacks too small for the page/);
      assert((await tableNames(page)).includes("kernel"));
    },
  ],

  [
    "a missing rank is not shown as idle",
    "missing.html",
    async (page) => {
      assert.match(await page.text("#warnings"), /rank 2 left no profile/);
      await page.pointAt("#heat-cells", 0.9, 0.05);
      assert.match(await page.text("#heat-readout"), /rank 2 · not measured/);
    },
  ],

  [
    "a section with nothing to say stays out",
    "empty.html",
    async (page) => {
      assert.deepEqual(await page.texts("nav a"), ["Findings"]);
      assert.equal(await page.text("#nothing:not([hidden])"), "Nothing was sampled.");
      await page.open("phased.html");
      assert.deepEqual(await page.texts("nav a"), [
        "Findings",
        "Timeline",
        "Functions",
        "Flame graph",
        "Heat map",
        "Source",
      ]);
    },
  ],

  [
    "the matrix of ranks is drawn, and read by pointer and keys",
    "messages.html",
    async (page) => {
      assert.match(await page.text("#matrix-status"), /each rank, in rows.* 768 B more had no one receiver/);
      const [busy, faint, idle] = [
        await page.pointAt("#matrix-cells", 0.3, 0.05),
        await page.pointAt("#matrix-cells", 0.05, 0.3),
        await page.pointAt("#matrix-cells", 0.55, 0.05),
      ];
      assert(busy[2] < faint[2] - 50 && faint[2] < idle[2], `${busy} ${faint} ${idle}`);
      assert.equal(await page.text("#matrix-readout"), "rank 0 to rank 2 · 0 B");
      await page.press("7", "ArrowDown");
      assert.equal(await page.text("#matrix-readout"), "rank 1 to rank 2 · 1.00 MiB · 33.3% of all");
      await page.press("ArrowDown");
      assert.equal(await page.text("#matrix-readout"), "rank 2 to rank 2 · not measured");
      await page.select("#matrix-scale", "logarithmic");
      assert.equal(await page.text("#matrix-low"), "1.00 KiB");
    },
  ],

  [
    "a large job's matrix has groups of ranks",
    "grouped_messages.html",
    async (page) => {
      await page.page.mouse.move(0, 0);
      await page.press("7", "ArrowRight");
      assert.match(await page.text("#matrix-readout"), /^ranks 0-3 to ranks 4-7 · at least 1\.00 MiB/);
      await page.press(...Array(8).fill("Shift+ArrowDown"), ...Array(8).fill("Shift+ArrowRight"));
      assert.match(await page.text("#matrix-readout"), /^ranks 300-302 to ranks 300-302 · 2\.00 MiB/);
    },
  ],
];
