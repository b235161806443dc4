// Random numbers that are the same on every visit, so that a shared link shows the same values.

/**
 * Hashes a position to 32 random bits, with the finaliser of MurmurHash3.
 * @param {number} position
 */
export function randomWord(position) {
  let word = position + 0x9e3779b9;
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return (word ^ (word >>> 16)) >>> 0;
}

/**
 * Gives a number from 0 up to, but not including, 1.
 * @param {number} position
 */
export function randomFraction(position) {
  return randomWord(position) / 2 ** 32;
}
