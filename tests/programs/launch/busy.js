'use strict';
// Computes in code that V8 compiles at run time, then starts a child and ends from a timer.
const {execFileSync} = require('child_process');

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
process.stdout.write(execFileSync('echo', [String(state)]));
setTimeout(() => process.exit(3), 10);
