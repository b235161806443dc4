// Reads, writes and prints each kind of number that a buffer or a texture can hold.

/**
 * @typedef {object} Scalar
 * @property {string} name
 * @property {number} bytes
 * @property {boolean} isInteger
 * @property {number} least
 * @property {number} most
 * @property {(view: DataView, offset: number) => number} read
 * @property {(view: DataView, offset: number, value: number) => void} write
 * @property {(value: number) => string} show Gives enough digits to tell the value from its neighbours.
 */

/** @typedef {"Uint8" | "Int8" | "Uint16" | "Int16" | "Uint32" | "Int32"} IntegerAccessor */

const LARGEST_F16 = 65504;
const LARGEST_F32 = 3.4028235e38;
/** Nine digits identify any f32, and so any narrower number. */
const MOST_DIGITS = 9;

/**
 * The shortest decimal that rounds to the same stored value.
 * @param {number} value
 * @param {(value: number) => number} round
 */
function shortestDecimal(value, round) {
  if (Object.is(value, -0)) return "-0";
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) return String(value);
  for (let digits = 1; digits < MOST_DIGITS; digits++) {
    const decimal = Number(value.toPrecision(digits));
    if (round(decimal) === value) return String(decimal);
  }
  return String(Number(value.toPrecision(MOST_DIGITS)));
}

/**
 * @param {string} name
 * @param {IntegerAccessor} accessor
 * @param {number} bits
 * @returns {Scalar}
 */
function integer(name, accessor, bits) {
  const least = accessor.startsWith("Int") ? -(2 ** (bits - 1)) : 0;
  const getter = /** @type {const} */ (`get${accessor}`);
  const setter = /** @type {const} */ (`set${accessor}`);
  return {
    name,
    bytes: bits / 8,
    isInteger: true,
    least,
    most: least + 2 ** bits - 1,
    read: (view, offset) => view[getter](offset, true),
    write: (view, offset, value) => view[setter](offset, value, true),
    show: String,
  };
}

/**
 * A texture's channel that holds a fraction as an integer, whose largest value stands for 1.
 * @param {string} name
 * @param {Scalar} stored
 * @returns {Scalar}
 */
function normalised(name, stored) {
  const least = stored.least < 0 ? -1 : 0;
  return {
    name,
    bytes: stored.bytes,
    isInteger: false,
    least,
    most: 1,
    read: (view, offset) => Math.max(least, stored.read(view, offset) / stored.most),
    write: (view, offset, value) => stored.write(view, offset, Math.round(value * stored.most)),
    show: (value) => shortestDecimal(value, (decimal) => Math.round(decimal * stored.most) / stored.most),
  };
}

/** @type {Scalar} */
const f32 = {
  name: "f32",
  bytes: 4,
  isInteger: false,
  least: -LARGEST_F32,
  most: LARGEST_F32,
  read: (view, offset) => view.getFloat32(offset, true),
  write: (view, offset, value) => view.setFloat32(offset, value, true),
  show: (value) => shortestDecimal(value, Math.fround),
};

/** @type {Scalar} */
const f16 = {
  name: "f16",
  bytes: 2,
  isInteger: false,
  least: -LARGEST_F16,
  most: LARGEST_F16,
  read: (view, offset) => view.getFloat16(offset, true),
  write: (view, offset, value) => view.setFloat16(offset, value, true),
  show: (value) => shortestDecimal(value, Math.f16round),
};

const u8 = integer("u8", "Uint8", 8);
const i8 = integer("i8", "Int8", 8);
const u16 = integer("u16", "Uint16", 16);
const i16 = integer("i16", "Int16", 16);

const ALL = [
  f32,
  f16,
  integer("u32", "Uint32", 32),
  integer("i32", "Int32", 32),
  u16,
  i16,
  u8,
  i8,
  normalised("unorm8", u8),
  normalised("snorm8", i8),
  normalised("unorm16", u16),
  normalised("snorm16", i16),
];

/** @param {string} name */
export function scalarNamed(name) {
  const scalar = ALL.find((known) => known.name === name);
  if (!scalar) throw new Error(`WebGPU has no buffers of ${name}.`);
  return scalar;
}
