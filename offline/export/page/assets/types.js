// The data that strobo writes into the page. Only the type checker reads this file.
// An amount is a whole number: microseconds, a count or bytes, as its metric's unit says.
// A function is an index into Profile.functions.

/**
 * @typedef {object} Profile
 * @property {ProfiledFunction[]} functions
 * @property {Metric[]} metrics
 * @property {number} metric The one that the report ranks by.
 * @property {Summary} summary
 * @property {TableData} table
 * @property {TreeData} tree
 * @property {SourceData} source
 * @property {{listings: Listing[], note: string}} assembly The costliest listing comes first.
 * @property {{kind: "rank" | "thread", names: string[], hosts: string[], stepStarts: number[], leftOut: number}} lanes
 *   A step's lanes are neighbours, and stepStarts has the first of each.
 * @property {{function: number, amounts: (number | null)[]}[]} heat Amounts are by lane, and null if not measured.
 * @property {TimelineData} timeline
 * @property {MatrixData | null} matrix
 */

/** @typedef {{name: string, module: string, frame?: string, kind?: string, fullName?: string}} ProfiledFunction */
/** @typedef {{id: number, name: string}} Activity */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {"seconds" | "count" | "bytes"} unit
 * @property {"sum" | "peak"} combine
 * @property {boolean} byDeltas
 * @property {boolean} callersEstimated
 */

/**
 * @typedef {object} Summary
 * @property {string} command
 * @property {[label: string, text: string][]} figures
 * @property {(Activity & {share: number})[]} activities
 * @property {{kind: LineKind, label: string, text: string}[]} lines
 * @typedef {"fact" | "insight" | "note" | "warning" | "finding" | "advice"} LineKind
 */

/**
 * @typedef {{function: number, texts: string[], values: (number | null)[]}} TableRow
 * @typedef {object} TableData
 * @property {{heading: string, bar: boolean}[]} columns
 * @property {TableRow[]} rows
 * @property {number} leftOut
 * @property {string[]} footnotes
 */

/**
 * @typedef {object} TreeData Frame 0 holds everything, and a parent comes before its children.
 * @property {number[]} parents
 * @property {number[]} functions
 * @property {number[][]} totals By metric, and then by frame.
 * @property {number[][]} selves
 * @property {number} widestLeftOut As a share.
 */

/**
 * @typedef {[owner: number, file: number, line: number, total: number, selves: number[]]} CostedLine
 * @typedef {object} SourceData
 * @property {{path: string, text: [line: number, text: string][]}[]} files
 * @property {CostedLine[]} lines
 * @property {number} leftOut
 * @property {boolean} stacks Without them, totals are unknown.
 */

/**
 * @typedef {[address: number, share: number, line: number, inlined: number, inlinedLine: number, loop: string,
 *   text: string]} ListedInstruction The share is of its listing's CPU time. A function that is not listed is -1.
 * @typedef {object} Listing
 * @property {number} holder
 * @property {number[]} functions The holder, those inlined into it, and its loops.
 * @property {ListedInstruction[]} rows
 * @property {number} leftOut
 * @property {string} problem Why its loops are not known.
 */

/**
 * @typedef {object} TimelineData
 * @property {number} start Seconds.
 * @property {number} step
 * @property {number} columns
 * @property {Activity[]} activities Those that the cells hold.
 * @property {number[]} functions Those that have a colour. One more colour stands for all others.
 * @property {number[][]} phases Amounts by column, and then by colour.
 * @property {string[]} cells By lane, encoded as timeline_data.cpp says.
 */

/**
 * @typedef {object} MatrixData The bytes between the ranks of one step.
 * @property {number} ranks
 * @property {number} width How many neighbouring ranks share a row and a column.
 * @property {number[][]} bytes By sender, and then by receiver.
 * @property {boolean[]} measured By sender: whether all its ranks are in the selection, and counted their bytes.
 * @property {number} unpaired Bytes that were sent to no one rank.
 * @property {number | null} step Null unless several steps have messages.
 */
