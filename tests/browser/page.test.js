// Usage: node page.test.js BROWSER...
// Drives the pages that tests/end_to_end/export/page_test.cpp wrote into the working directory.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "./browser.js";
import { controlChecks } from "./control_checks.js";
import { Driver } from "./driver.js";
import { figureChecks } from "./figure_checks.js";

for (const name of process.argv.slice(2)) {
  await test(name, async (context) => {
    const browser = await startBrowser(name);
    context.after(() => browser.close());
    const driver = new Driver(await browser.newPage(), name === "firefox");
    for (const [behaviour, address, body] of [...figureChecks, ...controlChecks]) {
      await context.test(behaviour, async () => {
        driver.complaints.length = 0;
        if (driver.page.viewport()?.width !== 1280) await driver.resize(1280, 720);
        await driver.open(address);
        await body(driver);
        assert.deepEqual(driver.complaints, []);
      });
    }
  });
}
