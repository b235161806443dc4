// Reads the programs that tools/archive.js packed. That file describes the format.

/** @import { Program } from "../../recorder.d.ts" */

/**
 * Expands an archive into its lines.
 * @param {string} packed
 * @returns {(position: number) => Program} Gives the program at a position.
 */
export function openArchive(packed) {
  const entries = packed.split("\n");
  // The archive's lines, each as the number of the entry that spells it out.
  let lines = new Int32Array(entries.length);
  let length = 0;
  for (const [number, entry] of entries.entries()) {
    const isRepeat = entry.startsWith("^");
    const [distance, count = 1] = isRepeat ? entry.slice(1).split(",").map(Number) : [];
    if (length + count > lines.length) {
      const shorter = lines;
      lines = new Int32Array(2 * (length + count));
      lines.set(shorter);
    }
    // A repeat may overlap the lines that it adds, so they are copied one at a time.
    for (const end = length + count; length < end; length++) {
      lines[length] = isRepeat ? lines[length - distance] : number;
    }
  }

  const isStart = entries.map((entry) => entry === "~");
  /** @type {number[]} */
  const starts = [];
  for (let line = 0; line < length; line++) if (isStart[lines[line]]) starts.push(line);

  return (position) => {
    const numbers = lines.subarray(starts[position] + 1, starts[position + 1] ?? length);
    const [plan, ...files] = Array.from(numbers, (number) => entries[number]).join("\n").split(/\n~(.+)\n/);
    /** @type {Program["modules"]} */
    const modules = {};
    for (let name = 0; name < files.length; name += 2) modules[files[name]] = nameTemporaries(files[name + 1]);
    return { plan: JSON.parse(plan), modules };
  };
}

/**
 * Gives each temporary a name again.
 * @param {string} text
 */
function nameTemporaries(text) {
  /** The temporaries that will be used again, with the newest first. @type {string[]} */
  const live = [];
  let count = 0;
  return text.replace(/#|([$?])(\d+)/g, (_, use, depth) => {
    if (use === "$") return live[depth];
    if (use === "?") return live.splice(depth, 1)[0];
    live.unshift(`sg_${count++}`);
    return live[0];
  });
}
