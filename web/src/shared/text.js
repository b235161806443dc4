// Turns numbers and errors into text that people can read.

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
/** @type {[number, string][]} */
const MAGNITUDES = [
  [1e12, " trillion"],
  [1e9, " billion"],
  [1e6, " million"],
];

/** @param {number} count */
export function showCount(count) {
  return count.toLocaleString("en");
}

/**
 * Rounds to three significant digits, so that a small number never shows as zero.
 * @param {number} value
 */
export function showRounded(value) {
  const [size, word] = MAGNITUDES.find(([least]) => Math.abs(value) >= least) ?? [1, ""];
  return THREE_DIGITS.format(value / size) + word;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
