// Runs a shader on the visitor's inputs, and works out how far its results can be trusted.
//
// The values come from the first dispatch alone. Two more, on altered inputs, show which elements
// were never written and whether the shader went past the end of an array.

import { offsetOf, scalarCount } from "../shader/series.js";
import { prepareDispatch } from "./dispatch.js";
import { hasRuntimeArray } from "./inputs.js";

/**
 * @import { Series } from "../shader/series.js"
 * @import { Contents, Inputs } from "./inputs.js"
 * @typedef {(before: Contents[]) => Promise<Contents[]>} Dispatch
 *
 * @typedef {object} Values
 * @property {Series} series
 * @property {DataView} view
 * @property {Uint8Array | null} written Has a 1 for each scalar that was written. It is null for a read-only resource.
 */

/** The check for accesses past the end adds this many elements to each array. */
const EXTRA_ELEMENTS = 4096;

/**
 * Has a 1 for each scalar of a series whose bits differ between two copies of its resource.
 * @param {Series} series
 * @param {DataView} first
 * @param {DataView} second
 */
function differences(series, first, second) {
  const differs = new Uint8Array(scalarCount(series));
  for (let position = 0; position < differs.length; position++) {
    const start = offsetOf(series, position);
    for (let byte = start; byte < start + series.scalar.bytes; byte++) {
      if (first.getUint8(byte) !== second.getUint8(byte)) differs[position] = 1;
    }
  }
  return differs;
}

/**
 * For each series of each writable resource, the scalars that a dispatch changed.
 * @param {Contents[]} before
 * @param {Contents[]} after
 */
function changes(before, after) {
  /** @type {Map<Series, Uint8Array>} */
  const changed = new Map();
  before.forEach(({ resource, series, view }, number) => {
    if (!resource.isWritable) return;
    for (const one of series) changed.set(one, differences(one, view, after[number].view));
  });
  return changed;
}

/**
 * A scalar that kept its value may still have been written, as when a 0 is stored over a 0. So this
 * flips the lowest bit of each such scalar, and dispatches again. A poison would show the same, but
 * the shader may read the scalar, and a huge value could keep a loop running for minutes.
 * @param {Dispatch} dispatch
 * @param {Contents[]} before
 * @param {Contents[]} after
 */
async function findWritten(dispatch, before, after) {
  const written = changes(before, after);
  const nudged = before.map((contents) => {
    const view = new DataView(contents.view.buffer.slice(0));
    for (const series of contents.series) {
      written.get(series)?.forEach((isWritten, position) => {
        const offset = offsetOf(series, position);
        if (!isWritten) view.setUint8(offset, view.getUint8(offset) ^ 1);
      });
    }
    return { ...contents, view };
  });
  const changedWhenNudged = changes(nudged, await dispatch(nudged));
  for (const [series, flags] of written) {
    changedWhenNudged.get(series)?.forEach((isChanged, position) => (flags[position] |= isChanged));
  }
  return written;
}

/**
 * WebGPU hides an access past the end of an array, by moving it to another element or dropping it.
 * It shows when longer arrays, which start with the same values, give other results.
 * @param {Dispatch} dispatch
 * @param {Inputs} inputs
 * @param {Contents[]} after
 */
async function dependsOnLengths(dispatch, inputs, after) {
  if (inputs.shader.measuresArrays || !inputs.shader.resources.some(hasRuntimeArray)) return false;
  let longer;
  try {
    longer = inputs.contents((length) => length + EXTRA_ELEMENTS);
  } catch {
    // The arrays are already as long as the playground allows.
    return false;
  }
  const afterLonger = await dispatch(longer);
  return after.some(({ resource, series, view }, number) => {
    if (!resource.isWritable) return false;
    const valuesDiffer = series.some((one) => differences(one, view, afterLonger[number].view).includes(1));
    const writesFurther = longer[number].series.some((one, at) =>
      differences(one, longer[number].view, afterLonger[number].view).includes(1, scalarCount(series[at])),
    );
    return valuesDiffer || writesFurther;
  });
}

/**
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Inputs} inputs
 * @returns {Promise<{ values: Values[], mayOverrun: boolean }>}
 */
export async function runShader(device, code, inputs) {
  const workgroups = inputs.workgroups(device.limits.maxComputeWorkgroupsPerDimension);
  inputs.checkTextureSides(device.limits);
  const before = inputs.contents();
  const dispatchAny = await prepareDispatch(device, code, inputs.shader);
  /** @type {Dispatch} */
  const dispatch = (contents) => dispatchAny(contents, workgroups);

  const after = await dispatch(before);
  const written = await findWritten(dispatch, before, after);
  const values = after.flatMap(({ series, view }) =>
    series.map((one) => ({ series: one, view, written: written.get(one) ?? null })),
  );
  return { values, mayOverrun: await dependsOnLengths(dispatch, inputs, after) };
}
