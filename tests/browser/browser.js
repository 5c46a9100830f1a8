// Starts the Chromium or the Firefox that is on PATH, or that CHROMIUM or FIREFOX names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer from "puppeteer-core";

const PROGRAMS = { chromium: ["chromium", "chromium-browser"], firefox: ["firefox-esr", "firefox"] };

/** @param {string} name */
export function startBrowser(name) {
  const programs = name === "firefox" ? PROGRAMS.firefox : PROGRAMS.chromium;
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = folders.flatMap((folder) => programs.map((program) => join(folder, program)));
  const executablePath = process.env[name.toUpperCase()] ?? candidates.find(existsSync);
  if (!executablePath) throw new Error(`there is no ${name} on PATH. Install it, or name it in ${name.toUpperCase()}.`);
  const options = { executablePath, timeout: 120_000, defaultViewport: { width: 1280, height: 720 } };
  if (name === "firefox") {
    // Its own services, such as updates, then reach nothing.
    const extraPrefsFirefox = { "network.dns.disabled": true, "ui.prefersReducedMotion": 1 };
    return puppeteer.launch({ ...options, browser: "firefox", networkEnabled: false, extraPrefsFirefox });
  }
  // Chromium's sandbox refuses to run as root, which CI is.
  const args = ["--no-sandbox", "--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
  return puppeteer.launch({ ...options, args, ignoreDefaultArgs: ["--hide-scrollbars"] });
}
