// Usage: node time_page.js BROWSER FILE
// For each of five new tabs, prints the seconds until the page is drawn, and then those that each of several
// selections takes from the release of the button or the key until it is drawn.

import { startBrowser } from "./browser.js";
import { Driver } from "./driver.js";

/** @type {((page: Driver) => Promise<unknown>)[]} */
const selections = [
  (page) => page.drag("#timeline-cells", [0.1, 0.5], [0.9, 0.5]),
  (page) => page.drag("#timeline-cells", [0.5, 0.02], [0.5, 0.9]),
  (page) => page.enter("#time", ""),
  (page) => page.enter("#ranks", "1"),
  (page) => page.click("#select-all"),
];

const browser = await startBrowser(process.argv[2]);
for (let round = 0; round < 5; ++round) {
  const driver = new Driver(await browser.newPage(), process.argv[2] === "firefox");
  await driver.open(process.argv[3]);
  const milliseconds = [await driver.page.evaluate(() => performance.now())];
  await driver.page.evaluate(() => {
    for (const type of ["pointerup", "keydown"]) {
      addEventListener(
        type,
        ({ timeStamp }) => {
          // A task that a frame's callback starts runs after that frame is drawn.
          requestAnimationFrame(() =>
            setTimeout(() => (document.body.dataset.answer = `${performance.now() - timeStamp}`)),
          );
        },
        true,
      );
    }
  });
  for (const select of selections) {
    await select(driver);
    await driver.settle();
    milliseconds.push(await driver.page.evaluate(() => Number(document.body.dataset.answer)));
  }
  if (driver.complaints.length > 0) throw new Error(`${driver.complaints}`);
  console.log(milliseconds.map((some) => some / 1000).join(" "));
  await driver.page.close();
}
await browser.close();
