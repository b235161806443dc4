// Reads the rest of the repository. CHECKOUT says where it is, when `web/` is built in a copy.

import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = process.env.CHECKOUT ?? fileURLToPath(new URL("../..", import.meta.url));

/** @param {string} path */
export function readText(path) {
  return readFileSync(join(ROOT, path), "utf8").replaceAll("\r\n", "\n");
}

/**
 * The files under a folder whose names have an ending, by their paths within the folder.
 * @param {string} folder
 * @param {string} ending
 */
export function filesUnder(folder, ending) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  const wanted = paths.filter((path) => path.endsWith(ending));
  return wanted.map((path) => path.replaceAll(sep, "/")).sort();
}
