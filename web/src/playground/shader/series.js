// Flattens a buffer's type into series, which the page fills and shows one at a time.
//
// A series is every scalar or vector that one path reaches. With `struct Item { key: f32, at: vec2u }`,
// the buffer `items: array<Item>` has two series: `items[].key` and `items[].at`.

/**
 * @import { Scalar } from "./scalars.js"
 * @import { Type } from "./spirv.js"
 * @typedef {{ count: number, stride: number }} Dimension
 *
 * @typedef {object} Series
 * @property {string} path
 * @property {Scalar} scalar
 * @property {number} components
 * @property {number} offset The first element's, in bytes.
 * @property {Dimension[]} dimensions One for each index of the path, from the outermost.
 *
 * @typedef {{ bytes: number, series: Series[] }} Layout
 */

const WORD_BYTES = 4;
/** The alignment of a `vec4f`, which is the largest that a type has by default. */
const VECTOR_ALIGNMENT = 16;

/**
 * @param {Type} type
 * @param {number} length The count of an array whose type has none.
 * @param {Pick<Series, "path" | "offset" | "dimensions">} place
 * @returns {Series[]}
 */
function flatten(type, length, { path, offset, dimensions }) {
  switch (type.kind) {
    case "numbers":
      return [
        { path: path.replace(/(\[\])+$/, ""), scalar: type.scalar, components: type.components, offset, dimensions },
      ];
    case "array": {
      const dimension = { count: type.count ?? length, stride: type.stride };
      return flatten(type.element, length, { path: `${path}[]`, offset, dimensions: [...dimensions, dimension] });
    }
    case "struct":
      return type.members.flatMap((member) =>
        flatten(member.type, length, { path: `${path}.${member.name}`, offset: offset + member.offset, dimensions }),
      );
  }
}

/**
 * The array that ends a type, if the buffer's size decides its count.
 * @param {Type} type
 * @returns {{ offset: number, stride: number } | null}
 */
export function runtimeArray(type) {
  if (type.kind === "array" && type.count === null) return { offset: 0, stride: type.stride };
  if (type.kind !== "struct") return null;
  const last = type.members[type.members.length - 1];
  const array = runtimeArray(last.type);
  return array && { offset: last.offset, stride: array.stride };
}

/**
 * @param {{ name: string, type: Type, fixedBytes: number | null }} buffer
 * @param {number} length The count of its runtime-sized array, if it has one.
 * @returns {Layout}
 */
export function layOutBuffer({ name, type, fixedBytes }, length) {
  const whole = { path: name, offset: 0, dimensions: [] };
  const array = runtimeArray(type);
  if (!array) return { bytes: roundUp(fixedBytes ?? 0, WORD_BYTES), series: flatten(type, 0, whole) };
  // A binding is whole words, and is no smaller than its struct with one element and its padding. If
  // that leaves room for more elements than were asked for, `arrayLength` counts them, so they are shown too.
  const leastBytes = type.kind === "struct" ? roundUp(array.offset + array.stride, VECTOR_ALIGNMENT) : 0;
  const bytes = Math.max(leastBytes, roundUp(array.offset + length * array.stride, WORD_BYTES));
  const count = Math.floor((bytes - array.offset) / array.stride);
  return { bytes, series: flatten(type, count, whole) };
}

/**
 * @param {number} value
 * @param {number} multiple
 */
export function roundUp(value, multiple) {
  return Math.ceil(value / multiple) * multiple;
}

/** @param {Series} series */
export function elementCount({ dimensions }) {
  return dimensions.reduce((product, { count }) => product * count, 1);
}

/** @param {Series} series */
export function scalarCount(series) {
  return elementCount(series) * series.components;
}

/**
 * Where a scalar is, in bytes. Positions count through each element's components, and then the elements.
 * @param {Series} series
 * @param {number} position
 */
export function offsetOf({ offset, scalar, components, dimensions }, position) {
  let bytes = offset + (position % components) * scalar.bytes;
  let element = Math.floor(position / components);
  for (let axis = dimensions.length - 1; axis >= 0; axis--) {
    const { count, stride } = dimensions[axis];
    bytes += (element % count) * stride;
    element = Math.floor(element / count);
  }
  return bytes;
}

/**
 * An element's indices as WGSL writes them, such as `[3][1]`.
 * @param {Series} series
 * @param {number} element
 */
export function showIndices({ dimensions }, element) {
  let text = "";
  let outer = element;
  for (const { count } of dimensions.toReversed()) {
    text = `[${outer % count}]${text}`;
    outer = Math.floor(outer / count);
  }
  return text;
}

/** @param {Series} series */
export function showType({ scalar, components, dimensions }) {
  const element = components === 1 ? scalar.name : `vec${components}<${scalar.name}>`;
  return [...dimensions.map(({ count }) => count), element].join(" × ");
}
