// Computes in code that V8 compiles at run time, then starts a child and ends from a timer.
import { execFileSync } from "node:child_process";
import process from "node:process";
import { setTimeout } from "node:timers";

/**
 * @param {number} x
 * @returns {number}
 */
function crunch(x) {
  for (let i = 0; i < 100000; i++) x = (Math.imul(x, 1664525) + 1013904223) | 0;
  return x;
}

let state = 1;
for (let round = 0; round < 4000; round++) state = crunch(state);
process.stdout.write(execFileSync("echo", [String(state)]));
setTimeout(() => process.exit(3), 10);
