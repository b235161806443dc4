// The error that linking and planning throw, and how messages spell names.

/** @import { Place } from "../index.d.ts" */

export class LinkError extends Error {
  /**
   * @param {string} message
   * @param {string} kind Whose fault it is: input, target, tool or linker.
   * @param {string | null} help
   * @param {Place} place
   */
  constructor(message, kind, help = null, place = { function: null, file: null, line: null }) {
    super(message);
    this.name = "LinkError";
    this.kind = kind;
    this.help = help;
    this.remedy = help;
    this.place = place;
  }
}

/**
 * JavaScript's spelling of a name in a plan or on a command line: `max_count` becomes `maxCount`.
 * @param {string} name
 */
export const camelCase = (name) => name.replace(/[-_]([a-z])/g, (_, letter) => letter.toUpperCase());

/**
 * A value as an error quotes it.
 * @param {unknown} value
 */
export function quote(value) {
  if (typeof value === "bigint") return `${value}n`;
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/**
 * @param {unknown} value
 * @returns {value is number}
 */
export const isWholeNumber = (value) => Number.isSafeInteger(value) && Number(value) >= 0;
