// A Vite plugin that gives the pages the module `virtual:project`. `src/project.d.ts` says what it holds.

import { computeEntryPoints, outline } from "../src/playground/shader/outline.js";
import { filesUnder, readText } from "./checkout.js";
import { readCollectives } from "./collectives.js";

const NAME = "virtual:project";
/** By Rollup's convention, this prefix keeps other plugins from treating the module as a file. */
const ID = `\0${NAME}`;

export function readExamples() {
  const files = filesUnder("examples", ".wgsl").map((path) => ({ path, source: readText(`examples/${path}`) }));
  return files.filter(({ source }) => computeEntryPoints(outline(source)).length > 0);
}

function readStrategies() {
  const rows = readText("docs/strategies.md").matchAll(/^\| `([\w-]+)` \|/gm);
  return [...rows].map(([, name]) => name);
}

/** @returns {import("vite").Plugin} */
export function project() {
  return {
    name: "project",
    resolveId: (name) => (name === NAME ? ID : null),
    load(id) {
      if (id !== ID) return null;
      const { version } = JSON.parse(readText("bindings/js/package.json"));
      const exported = {
        version,
        examples: readExamples(),
        collectives: readCollectives(),
        strategies: readStrategies(),
      };
      const lines = Object.entries(exported).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
      return lines.join("\n");
    },
  };
}
