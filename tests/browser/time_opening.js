// Usage: node time_opening.js FILE
// Prints the seconds from asking for a page until its charts have been drawn, once for each of five new tabs.

import { pathToFileURL } from "node:url";
import { startBrowser } from "./browser.js";

const browser = await startBrowser();
for (let round = 0; round < 5; ++round) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  await page.goto(pathToFileURL(process.argv[2]).href);
  const milliseconds = await page.evaluate(async () => {
    for (let frame = 0; frame < 2; ++frame) await new Promise(requestAnimationFrame);
    if (!document.querySelector("#timeline-axis span")) throw new Error("the timeline was not drawn");
    return performance.now();
  });
  console.log(milliseconds / 1000);
  await page.close();
}
await browser.close();
