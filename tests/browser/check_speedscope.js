// Usage: node check_speedscope.js FILE
// Checks a file against the schema in speedscope's own package, and prints a line for each stack.

import { Ajv } from "ajv";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

/** @type {(path: string | URL) => any} */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

const schema = readJson(new URL("node_modules/speedscope/dist/release/file-format-schema.json", import.meta.url));
const file = readJson(process.argv[2]);
const validator = new Ajv({ strict: false });
assert.equal(validator.validate(schema, file), true, validator.errorsText());

for (const { name, unit, samples, weights } of file.profiles) {
  assert.equal(samples.length, weights.length);
  for (const [at, stack] of /** @type {number[][]} */ (samples).entries()) {
    const names = stack.map((frame) => file.shared.frames[frame].name);
    console.log(`${name} | ${names.join(" > ")} | ${weights[at]} ${unit}`);
  }
}
