// Downloads what `spirv-group-conform export` wrote. `conformance/src/export/` has each file's fields.

import { messageOf } from "../../shared/text.js";

/**
 * @typedef {{ id: string, instruction: string, type: string }} CaseName
 * @typedef {{ file: string, cases: CaseName[] }} Listing
 * @typedef {{ seed: number, collectives: Listing[], algorithms: Listing[] }} Index
 */

/** This is no fault of the device's, so the cases that needed the file count as not run. */
export class DownloadError extends Error {}

/**
 * @template T
 * @param {string} file
 * @param {(response: Response) => Promise<T>} read
 */
async function downloadFile(file, read) {
  try {
    const response = await fetch(`cases/${file}`);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await read(response);
  } catch (error) {
    const cause = error instanceof SyntaxError ? "it is not JSON" : messageOf(error);
    throw new DownloadError(`a file of cases could not be downloaded (${cause})`);
  }
}

/** @param {string} file */
export function downloadJson(file) {
  return downloadFile(file, (response) => response.json());
}

/**
 * @param {string} file
 * @param {number} length
 */
export function downloadWords(file, length) {
  return downloadFile(file, async (response) => {
    const bytes = await response.arrayBuffer();
    if (bytes.byteLength !== 4 * length) throw new Error("it has the wrong size");
    return new Uint32Array(bytes);
  });
}
