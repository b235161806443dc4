// Chooses a texture to bind to each of WGSL's texture types, and lays its texels out as a series.

import { scalarNamed } from "./scalars.js";
import { roundUp } from "./series.js";

/**
 * @import { Layout } from "./series.js"
 *
 * @typedef {object} TextureKind
 * @property {GPUTextureFormat} format
 * @property {GPUTextureViewDimension} viewDimension
 * @property {Partial<GPUBindGroupLayoutEntry>} entry
 */

/** WebGPU copies a texture to a buffer only in rows of a multiple of this many bytes. */
const ROW_ALIGNMENT = 256;
const CUBE_FACES = 6;
const TEXTURE_TYPE = /^texture_(storage_|depth_)?(1d|2d|2d_array|3d|cube|cube_array)$/;
const PLAIN_FORMAT = /^(r|rg|rgba|bgra|depth)(8|16|32)(unorm|snorm|uint|sint|float)$/;

/** @type {Record<string, { format: GPUTextureFormat, sampleType: GPUTextureSampleType }>} */
const SAMPLED = {
  // This is the widest format that every device can filter.
  f32: { format: "rgba16float", sampleType: "float" },
  u32: { format: "rgba32uint", sampleType: "uint" },
  i32: { format: "rgba32sint", sampleType: "sint" },
  // This is the only depth format that the host can fill.
  depth: { format: "depth16unorm", sampleType: "depth" },
};

/** @type {Record<string, GPUStorageTextureAccess>} */
const STORAGE_ACCESS = { read: "read-only", write: "write-only", read_write: "read-write" };

/**
 * Gives null for a texture that the host cannot fill: a multisampled, external or packed one.
 * @param {string[]} typeWords Such as `texture_storage_2d`, `rgba8unorm` and `write`.
 * @returns {TextureKind | null}
 */
export function textureKind([typeName, texel, access]) {
  const match = TEXTURE_TYPE.exec(typeName);
  if (!match) return null;
  const [, family, shape] = match;
  const viewDimension = /** @type {GPUTextureViewDimension} */ (shape.replace("_", "-"));
  if (family === "storage_") {
    const format = /** @type {GPUTextureFormat} */ (texel);
    const entry = { storageTexture: { format, viewDimension, access: STORAGE_ACCESS[access] } };
    return PLAIN_FORMAT.test(format) ? { format, viewDimension, entry } : null;
  }
  const sampled = SAMPLED[family === "depth_" ? "depth" : texel];
  if (!sampled) return null;
  return {
    format: sampled.format,
    viewDimension,
    entry: { texture: { sampleType: sampled.sampleType, viewDimension } },
  };
}

/**
 * The width, the height and the depth or number of layers.
 * @param {TextureKind} kind
 * @param {number} side
 */
export function textureExtent({ viewDimension }, side) {
  if (viewDimension === "1d") return [side, 1, 1];
  if (viewDimension === "2d") return [side, side, 1];
  return [side, side, viewDimension.startsWith("cube") ? CUBE_FACES : side];
}

/**
 * @param {string} name
 * @param {TextureKind} kind
 * @param {number} side
 * @returns {Layout & { bytesPerRow: number }}
 */
export function layOutTexture(name, kind, side) {
  const [, channels, bits, encoding] = /** @type {string[]} */ (PLAIN_FORMAT.exec(kind.format));
  const prefix = { uint: "u", sint: "i", float: "f" }[encoding] ?? encoding;
  const scalar = scalarNamed(prefix + bits);
  const components = channels === "depth" ? 1 : channels.length;
  const [width, height, layers] = textureExtent(kind, side);
  const bytesPerRow = roundUp(width * components * scalar.bytes, ROW_ALIGNMENT);
  const dimensions = [
    { count: layers, stride: height * bytesPerRow },
    { count: height, stride: bytesPerRow },
    { count: width, stride: components * scalar.bytes },
  ].filter(({ count }) => count > 1);
  const series = [{ path: name, scalar, components, offset: 0, dimensions }];
  return { bytes: layers * height * bytesPerRow, bytesPerRow, series };
}
