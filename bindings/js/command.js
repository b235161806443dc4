#!/usr/bin/env node
// `npx spirv-group link`, for WGSL, and `npx spirv-group plan`.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { link, LinkError, plan } from "./index.js";
import { camelCase } from "./src/errors.js";
import { splitPlanFlags } from "./src/request.js";

const USAGE = `usage: spirv-group link IN.wgsl -o OUT [--FLAG [VALUE]]...
       spirv-group plan ALGORITHM --type TYPE --max-count N -o FOLDER [--FLAG [VALUE]]...
The flags are those of the Rust command. A plan is in WGSL unless --emit says otherwise.
With -o NAME.json, \`plan\` writes the plan and its modules as one file, which a Recorder takes.`;

/** The language that each extension of the output stands for. @type {Record<string, string>} */
const LANGUAGES = { ".spv": "spv", ".metal": "msl", ".msl": "msl", ".hlsl": "hlsl" };

/**
 * The flags by their names in JavaScript. A flag with no value is a switch.
 * @param {string[]} words
 */
function parseFlags(words) {
  /** @type {Record<string, any>} */
  const flags = {};
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith("-")) throw new Error(USAGE);
    const [flag, ...joined] = word.replace(/^--?/, "").split("=");
    // A lone dash and a negative number are values.
    const isSwitch = rest.length === 0 || /^-[^\d.]/.test(rest[0]);
    const value = joined.join("=") || isSwitch || rest.shift();
    const name = flag === "o" ? "output" : camelCase(flag);
    flags[name] = name === "override" ? { ...flags[name], ...Object.fromEntries([String(value).split("=")]) } : value;
  }
  return flags;
}

/** @param {string} path */
const readText = (path) => new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path === "-" ? 0 : path));

/**
 * @param {string} input
 * @param {string} output
 * @param {Record<string, any>} flags
 */
function runLink(input, output, flags) {
  const emit = flags.emit ?? LANGUAGES[extname(output)] ?? "wgsl";
  if (emit !== "wgsl" && resolve(input) === resolve(output)) throw new Error(`-o would overwrite the source at ${input}`);
  const { text, spirv, report } = link(readText(input), { ...flags, emit, name: input });
  if (output === "-") process.stdout.write(text || new Uint8Array(spirv.buffer));
  else writeFileSync(output, text || spirv);
  for (const { message } of report.warnings ?? []) console.error(`warning: ${message}`);
}

/**
 * @param {string} algorithm
 * @param {string} output
 * @param {Record<string, any>} flags
 */
function runPlan(algorithm, output, flags) {
  const { request, options } = splitPlanFlags({ ...flags, algorithm });
  if (flags.source) request.source = readText(String(flags.source));
  const program = plan(request, options);

  /** @type {Map<string, string | Uint32Array>} */
  const files = new Map();
  if (extname(output) === ".json") {
    files.set(output, JSON.stringify(program));
  } else {
    files.set(join(output, "plan.json"), `${JSON.stringify(program.plan, null, 2)}\n`);
    for (const [name, module] of Object.entries(program.modules)) {
      files.set(join(output, name), typeof module === "string" ? module : Uint32Array.from(module));
    }
  }
  for (const path of files.keys()) {
    if (flags.source && resolve(path) === resolve(flags.source)) throw new Error(`-o would overwrite the source at ${path}`);
  }
  for (const [path, contents] of files) {
    mkdirSync(resolve(path, ".."), { recursive: true });
    writeFileSync(path, contents);
  }
}

/** @param {string[]} words */
function run([verb, subject, ...words]) {
  const { output, ...flags } = parseFlags(words);
  if (typeof output !== "string") throw new Error(USAGE);
  if (flags.deviceProfile) flags.deviceProfile = readText(String(flags.deviceProfile));
  if (verb === "link") runLink(subject, output, flags);
  else if (verb === "plan") runPlan(subject, output, flags);
  else throw new Error(USAGE);
}

try {
  if (process.argv.includes("--help")) console.log(USAGE);
  else run(process.argv.slice(2));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  if (error instanceof LinkError && error.help) console.error(`help: ${error.help}`);
  process.exitCode = 1;
}
