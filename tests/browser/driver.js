// What the tests do to a page, with real clicks and keys, and what they read from it.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

export class Driver {
  /** @type {string[]} Errors, and requests for anything but the page itself. */
  complaints = [];

  /**
   * @param {import("puppeteer-core").Page} page
   * @param {boolean} isFirefox
   */
  constructor(page, isFirefox) {
    this.page = page;
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => this.complaints.push(`${/** @type {Error} */ (error).stack}`));
    page.on("console", (message) => this.complaints.push(message.text()));
    // Firefox takes long to tell of requests, and would tell the console of any that the page's policy refused.
    if (!isFirefox)
      page.on("request", (request) => /^(file|data|about):/.test(request.url()) || this.complaints.push(request.url()));
  }

  /** @param {string} address A file, with or without a fragment. */
  async open(address) {
    const [file, fragment] = address.split("#");
    await this.page.goto("about:blank");
    await this.page.goto(pathToFileURL(file).href + (fragment ? `#${fragment}` : ""));
    await this.waitForStart();
  }

  async waitForStart() {
    await this.page.waitForSelector("nav a");
    await this.settle();
  }

  /** Waits until what was done has been drawn. */
  settle() {
    return this.page.evaluate(async () => {
      for (let frame = 0; frame < 2; ++frame) await new Promise(requestAnimationFrame);
    });
  }

  /** @type {(width: number, height: number) => Promise<void>} */
  async resize(width, height) {
    await this.page.setViewport({ width, height });
    await this.page.waitForFunction((wanted) => innerWidth === wanted, {}, width);
    await this.settle();
    await this.settle();
  }

  /**
   * Runs `read` in the page. Puppeteer's own $$eval takes a round trip for each element in Firefox.
   * @type {<Result, Given>(selector: string, read: (all: any[], given: Given) => Result, given?: Given) => Promise<Result>}
   */
  all(selector, read, given) {
    const script = `(${read})([...document.querySelectorAll(${JSON.stringify(selector)})], ${JSON.stringify(given)})`;
    return /** @type {any} */ (this.page.evaluate(script));
  }

  /** @type {<Result, Given>(selector: string, read: (node: any, given: Given) => Result, given?: Given) => Promise<Result>} */
  one(selector, read, given) {
    const script = `(${read})(document.querySelector(${JSON.stringify(selector)}), ${JSON.stringify(given)})`;
    return /** @type {any} */ (this.page.evaluate(script));
  }

  /** @type {(selector: string, value: string) => Promise<void>} */
  async select(selector, value) {
    assert.deepEqual(await this.page.select(selector, value), [value]);
  }

  /** @type {(selector: string) => Promise<string[]>} */
  texts(selector) {
    return this.all(selector, (all) => all.map((node) => (node.textContent ?? "").replace(/\s+/g, " ").trim()));
  }

  /** @type {(selector: string) => Promise<string>} */
  async text(selector) {
    return (await this.texts(selector)).join(" | ");
  }

  /** @type {(selector: string) => Promise<string>} */
  value(selector) {
    return this.one(selector, (node) => /** @type {HTMLInputElement} */ (node).value);
  }

  /** @type {(selector: string) => Promise<string[][]>} */
  cells(selector) {
    return this.all(selector, (rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent ?? "")));
  }

  /**
   * A table's rows, with each cell under its column's id.
   * @type {(selector: string) => Promise<Record<string, string>[]>}
   */
  async rows(selector) {
    const ids = await this.all(`${selector} th`, (all) => all.map((cell) => cell.dataset.column));
    return (await this.cells(`${selector} tbody tr`)).map((row) =>
      Object.fromEntries(row.map((cell, at) => [ids[at], cell])),
    );
  }

  /**
   * Where the first element with that text is, after scrolling to it if the pointer could not reach it.
   * @type {(selector: string, text?: string) => Promise<{x: number, y: number, width: number, height: number}>}
   */
  async box(selector, text) {
    const box = await this.all(
      selector,
      (all, wanted) => {
        const node = all.find((one) => !wanted || one.textContent === wanted || one.ariaLabel === wanted);
        if (!node) return undefined;
        const boxNow = () => [...node.getClientRects()].sort((a, b) => b.width * b.height - a.width * a.height)[0];
        const isReached = [0.02, 0.98].every((share) => {
          const { x, y, width, height } = boxNow();
          return node.contains(document.elementFromPoint(x + width / 2, y + height * share));
        });
        if (!isReached) node.scrollIntoView({ block: "center", inline: "nearest" });
        const { x, y, width, height } = boxNow();
        return { x, y, width, height };
      },
      text,
    );
    // A browser finds what the pointer is on in the frame that it drew last.
    await this.settle();
    assert(box, `there is no ${selector} ${text ?? ""}`);
    return box;
  }

  /** @type {(selector: string, text?: string) => Promise<void>} */
  async click(selector, text) {
    const { x, y, width, height } = await this.box(selector, text);
    await this.page.mouse.click(x + width / 2, y + height / 2);
  }

  /** @param {string[]} keys Such as "Enter" or "Shift+ArrowUp". */
  async press(...keys) {
    for (const key of keys) {
      const isShifted = key.startsWith("Shift+");
      if (isShifted) await this.page.keyboard.down("Shift");
      await this.page.keyboard.press(/** @type {import("puppeteer-core").KeyInput} */ (key.replace(/^Shift\+/, "")));
      if (isShifted) await this.page.keyboard.up("Shift");
    }
  }

  /** @type {(selector: string, text: string) => Promise<void>} */
  async enter(selector, text) {
    await this.click(selector);
    await this.one(selector, (node) => /** @type {HTMLInputElement} */ (node).select());
    await this.press("Backspace");
    await this.page.keyboard.type(text);
    await this.press("Enter");
  }

  /**
   * Moves the pointer to a place on a canvas, given as shares of its size, and returns the colour drawn there.
   * @type {(selector: string, x: number, y: number) => Promise<number[]>}
   */
  async pointAt(selector, x, y) {
    const box = await this.box(selector);
    const colour = await this.one(
      selector,
      (node, place) => {
        const canvas = /** @type {HTMLCanvasElement} */ (node);
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy?.drawImage(canvas, -Math.floor(place.x * canvas.width), -Math.floor(place.y * canvas.height));
        return [...(copy?.getImageData(0, 0, 1, 1).data ?? [])];
      },
      { x, y },
    );
    await this.page.mouse.move(
      Math.ceil(box.x) + Math.floor(x * box.width),
      Math.ceil(box.y) + Math.floor(y * box.height),
    );
    return colour;
  }

  /** @type {(selector: string, from: number[], to: number[]) => Promise<void>} */
  async drag(selector, from, to) {
    await this.pointAt(selector, from[0], from[1]);
    await this.page.mouse.down();
    await this.pointAt(selector, to[0], to[1]);
    await this.page.mouse.up();
  }

  /** @param {-1 | 1} way */
  async goInHistory(way) {
    await this.page.evaluate(async (steps) => {
      const arrival = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
      history.go(steps);
      await arrival;
    }, way);
  }

  /** @type {(name: string) => Promise<number>} In per cent of the flame graph's width. */
  frameShare(name) {
    return this.all(
      ".frame",
      (all, wanted) => {
        const frame = all.find((one) => one.ariaLabel === wanted);
        return Math.round(
          (100 * (frame?.getBoundingClientRect().width ?? 0)) / (all[0].parentElement?.clientWidth ?? 0),
        );
      },
      name,
    );
  }

  /** @type {(name: string) => Promise<number>} The middle of a row of the heat map, as a share of its height. */
  async heatRow(name) {
    const names = await this.texts("#heat-functions > *");
    assert(names.includes(name), `${name} is not among ${names}`);
    return (names.indexOf(name) + 0.5) / names.length;
  }
}

/** @typedef {[behaviour: string, address: string, body: (page: Driver) => Promise<void>]} Check */
