#!/usr/bin/env node
// `npx spirv-group link`, for WGSL.

import { readFileSync, writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { link, LinkError } from "./index.js";

const USAGE = "usage: spirv-group link IN.wgsl -o OUT [--FLAG [VALUE]]...\nThe flags are those of the Rust command.";

/** @param {string[]} words */
function run([verb, name, ...words]) {
  /** @type {Record<string, string | boolean | Record<string, string>>} */
  const flags = {};
  for (let word; (word = words.shift()); ) {
    if (!word.startsWith("-")) throw new Error(USAGE);
    const [flag, ...joined] = word.replace(/^--?/, "").split("=");
    const isSwitch = words.length === 0 || /^-./.test(words[0]);
    const value = joined.join("=") || isSwitch || String(words.shift());
    const key = flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    flags[key] = key === "override" ? Object.assign(flags[key] ?? {}, Object.fromEntries([String(value).split("=")])) : value;
  }
  const { o, output = o, ...options } = flags;
  if (verb !== "link" || typeof output !== "string") throw new Error(USAGE);
  options.emit ??= { ".spv": "spv", ".metal": "msl", ".msl": "msl", ".hlsl": "hlsl" }[extname(output)] ?? "wgsl";
  if (options.emit !== "wgsl" && resolve(name) === resolve(output)) throw new Error(`-o would overwrite the source at ${name}`);
  if (options.deviceProfile) options.deviceProfile = readFileSync(String(options.deviceProfile), "utf8");
  const source = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(name === "-" ? 0 : name));
  const { text, spirv, report } = link(source, { ...options, name });
  if (output === "-") process.stdout.write(text || new Uint8Array(spirv.buffer));
  else writeFileSync(output, text || spirv);
  for (const { message } of report.warnings ?? []) console.error(`warning: ${message}`);
}

try {
  if (process.argv.includes("--help")) console.log(USAGE);
  else run(process.argv.slice(2));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  if (error instanceof LinkError && error.help) console.error(`help: ${error.help}`);
  process.exitCode = 1;
}
