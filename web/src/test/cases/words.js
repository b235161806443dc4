// Compares buffers of words with what they must hold. Each function gives the first fault, or null.

/** @param {number | undefined} word */
export function showWord(word) {
  return word === undefined ? "nothing" : `0x${word.toString(16)}`;
}

/**
 * @param {string} name
 * @param {Uint32Array} expected The buffer may be longer than this.
 * @param {Uint32Array} found
 */
export function firstWrongWord(name, expected, found) {
  const at = expected.findIndex((word, position) => word !== found[position]);
  return at < 0 ? null : `word ${at} of \`${name}\`: expected ${showWord(expected[at])}, got ${showWord(found[at])}`;
}

/**
 * Judges a stable sort of keys whose values were their positions, without sorting on the host.
 * If each value is a position that held its key, and the pairs strictly rise, then no position comes
 * twice, so the pairs are the input's in their one stable order.
 * @param {Uint32Array} unsorted
 * @param {Uint32Array} keys
 * @param {Uint32Array} values
 */
export function judgeSortedPairs(unsorted, keys, values) {
  for (let at = 0; at < unsorted.length; at++) {
    if (unsorted[values[at]] !== keys[at]) return `pair ${at} has a value that did not come with its key`;
    if (at === 0) continue;
    const rises = keys[at - 1] < keys[at] || (keys[at - 1] === keys[at] && values[at - 1] < values[at]);
    if (!rises) return `pairs ${at - 1} and ${at} are out of order`;
  }
  return null;
}
