// Writes the folder `generated`: a small entry for each algorithm, and the linker's entry for bundlers.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { deflateRawSync } from "node:zlib";
import { plan } from "../index.js";
import { camelCase } from "../src/errors.js";
import { declarationOf } from "../src/prelinked/planner.js";
import { expand } from "../src/prelinked/variants.js";
import { compactLines, packArchive } from "./archive.js";
import { ALGORITHMS, DEVICES } from "./catalogue.js";

/** @import { Request } from "../index.d.ts" */

const FOLDER = new URL("../generated/", import.meta.url);

/**
 * @param {string} name
 * @param {string[]} lines
 */
function write(name, lines) {
  writeFileSync(new URL(name, FOLDER), ["// Generated when the package was built.", ...lines, ""].join("\n"));
}

/**
 * Links one variant, and makes sure that it has each constant that the entry will set.
 * @param {string} algorithm
 * @param {Record<string, any>} variant
 * @param {string[]} constants
 */
function linkVariant(algorithm, { device, ...request }, constants) {
  const program = plan(/** @type {Request} */ ({ algorithm, ...request }), DEVICES[device]);
  const text = Object.values(program.modules).flatMap((module) => compactLines(String(module))).join("\n");
  const lacking = constants.find((option) => option in request && !declarationOf(option).test(text));
  if (lacking) throw new Error(`${algorithm} has no constant for \`${lacking}\` in ${JSON.stringify(request)}`);
  return program;
}

/** @param {string} algorithm */
function writeEntry(algorithm) {
  const { complete, ...catalogue } = ALGORITHMS[algorithm];
  const programs = expand(catalogue.groups).map((variant) => linkVariant(algorithm, variant, catalogue.constants ?? []));
  const className = camelCase(`-${algorithm}`);
  write(`${algorithm}.js`, [
    'import { defineAlgorithm } from "../src/algorithm.js";',
    'import * as numbers from "../src/prelinked/numbers.js";',
    'import { prelinkedPlanner } from "../src/prelinked/planner.js";',
    'export { LinkError } from "../src/errors.js";',
    `const catalogue = ${JSON.stringify(catalogue)};`,
    `const packed = ${JSON.stringify(packArchive(programs))};`,
    `const planner = prelinkedPlanner(catalogue, packed${complete ? `, numbers.${complete}` : ""});`,
    `export const ${className} = defineAlgorithm("${algorithm}", planner);`,
  ]);
  write(`${algorithm}.d.ts`, [`export { ${className}, LinkError } from "../index.js";`]);
}

/** Not every bundler copies a .wasm file or takes a top-level await, so this entry needs neither. */
function writeBundledLinker() {
  const wasm = readFileSync(new URL("../spirv_group.wasm", import.meta.url));
  write("bundled.js", [
    'import { inflateSync, strToU8 } from "fflate/browser";',
    'import { setLoader } from "../src/wasm.js";',
    'export * from "../src/linker.js";',
    `const deflated = "${deflateRawSync(wasm, { level: 9 }).toString("base64")}";`,
    "let compiled;",
    "const compile = () => new WebAssembly.Module(inflateSync(strToU8(atob(deflated), true)));",
    "setLoader(() => new WebAssembly.Instance((compiled ??= compile())));",
  ]);
}

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER);
writeBundledLinker();
Object.keys(ALGORITHMS).forEach(writeEntry);
