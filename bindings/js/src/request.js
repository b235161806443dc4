// Reads the flags of `spirv-group plan` from text, for the command and the Vite plugin.

import { readFileSync } from "node:fs";

/** @import { Options, Request } from "../index.d.ts" */

/** The linker's options, as the file that is generated from its table lists them. */
const TYPES = readFileSync(new URL("../flags.d.ts", import.meta.url), "utf8");
const LINKER_OPTIONS = new Set(Array.from(TYPES.matchAll(/^ {2}(\w+)\?:/gm), ([, name]) => name));

/**
 * Parts the linker's options from the request's fields, and makes numbers and switches of the latter.
 * @param {Record<string, unknown>} flags
 * @returns {{ request: Request, options: Options }}
 */
export function splitPlanFlags(flags) {
  /** @type {Record<string, any>} */
  const request = {};
  /** @type {Record<string, any>} */
  const options = {};
  for (const [name, value] of Object.entries(flags)) {
    if (LINKER_OPTIONS.has(name)) options[name] = value;
    else request[name] = typeof value === "string" ? parseValue(value) : value;
  }
  return { request: /** @type {Request} */ (request), options };
}

/** @param {string} text */
function parseValue(text) {
  if (text === "true" || text === "false") return text === "true";
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}
