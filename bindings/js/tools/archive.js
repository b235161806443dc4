// Packs hundreds of similar programs into one string that gzips well. src/prelinked/archive.js reads it.
//
// Each program is a line `~`, the lines of its plan's JSON, and for each module a line `~NAME` and the
// module's lines. Two things then remove what gzip cannot:
//
// - The linker numbers its temporaries, so equal code at two places never has equal text. A temporary's
//   first mention becomes `#`, which pushes it on a stack. A later one becomes `$DEPTH`, and the last
//   one `?DEPTH`, which takes it off the stack.
// - gzip looks back only 32 kB, which is less than one program. So a run of lines that has occurred at
//   any earlier place becomes `^DISTANCE,COUNT`.

/** @import { Program } from "../recorder.d.ts" */

const TEMPORARY = /\bsg_\d+\b/g;
/** gzip does better on a run of fewer characters than this. */
const LEAST_REPEAT = 60;
/** How many of a line's latest occurrences are tried as the start of a run. More would pack little better. */
const CANDIDATES = 300;

/**
 * A module's lines, without comments or the spaces that WGSL does not need.
 * @param {string} text
 */
export function compactLines(text) {
  const lines = text.replace(/\/\/.*/g, "").split("\n");
  // `> =` must keep its space, or it would become `>=`.
  return lines.map((line) => line.trim().replace(/ ?([,:;{}()]) ?|(?<=[\w\]]) (=) /g, "$1$2")).filter(Boolean);
}

/**
 * Replaces the temporaries of one declaration with their places on a stack.
 * @param {string} declaration
 */
function stackTemporaries(declaration) {
  /** @type {Map<string, number>} */
  const mentionsLeft = new Map();
  for (const [name] of declaration.matchAll(TEMPORARY)) mentionsLeft.set(name, (mentionsLeft.get(name) ?? 0) + 1);

  /** @type {string[]} */
  const live = [];
  return declaration.replace(TEMPORARY, (name) => {
    const left = Number(mentionsLeft.get(name)) - 1;
    mentionsLeft.set(name, left);
    const depth = live.indexOf(name);
    if (depth < 0) {
      live.unshift(name);
      return "#";
    }
    if (left > 0) return `$${depth}`;
    live.splice(depth, 1);
    return `?${depth}`;
  });
}

/** @param {Program} program */
function linesOf({ plan, modules }) {
  const lines = ["~", ...JSON.stringify(plan).split(/(?<=\},)/)];
  for (const [name, module] of Object.entries(modules)) {
    const text = compactLines(String(module)).join("\n");
    if (/[#$?]|^[~^]/m.test(text)) throw new Error(`${name} has a character that the archive reserves`);
    // A temporary is local to its function.
    const functions = text.split(/^(?=fn )/m);
    lines.push(`~${name}`, ...functions.map(stackTemporaries).join("").split("\n"));
  }
  return lines;
}

/**
 * The longest run from `start` that also occurs at one of some earlier places.
 * @param {Int32Array} numbers
 * @param {number} start
 * @param {number[]} earlier
 */
function longestRun(numbers, start, earlier) {
  let best = { distance: 0, count: 0 };
  for (const place of earlier.slice(-CANDIDATES).reverse()) {
    let count = 0;
    while (start + count < numbers.length && numbers[place + count] === numbers[start + count]) count++;
    if (count > best.count) best = { distance: start - place, count };
  }
  return best;
}

/** @param {Program[]} programs */
export function packArchive(programs) {
  const lines = programs.flatMap(linesOf);
  const numberOf = new Map([...new Set(lines)].map((line, number) => [line, number]));
  const numbers = Int32Array.from(lines, (line) => Number(numberOf.get(line)));
  /** Where each distinct line has occurred so far. @type {number[][]} */
  const places = Array.from(numberOf, () => []);

  const entries = [];
  for (let start = 0; start < lines.length; ) {
    const { distance, count } = longestRun(numbers, start, places[numbers[start]]);
    const isWorthwhile = lines.slice(start, start + count).join("").length >= LEAST_REPEAT;
    entries.push(isWorthwhile ? `^${distance},${count}` : lines[start]);
    for (const end = start + (isWorthwhile ? count : 1); start < end; start++) places[numbers[start]].push(start);
  }
  return entries.join("\n");
}
