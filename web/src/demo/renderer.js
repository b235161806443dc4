// The steps of one frame: cull, compact, measure depths, sort and draw. The number of points that
// survive stays on the GPU throughout, where the sort and the draw read it.

import { Compact } from "spirv-group/compact";
import { Sort } from "spirv-group/sort";
import { compileModule, recordDispatch, submit } from "../shared/gpu.js";
import DRAW from "./draw.wgsl?raw";
import SCENE from "./scene.wgsl?raw";
import STEPS from "./steps.wgsl?raw";

/**
 * @typedef {object} Step
 * @property {string} name
 * @property {boolean} isOurs Whether it is one of spirv-group's algorithms.
 * @property {(encoder: GPUCommandEncoder, timestampWrites?: GPUComputePassTimestampWrites) => void} record
 *
 * @typedef {{ angle: number, nearest: number, isSorted: boolean }} View
 * @typedef {Awaited<ReturnType<typeof createRenderer>>} Renderer
 */

const WORKGROUP_SIZE = 128;
const POINT_BYTES = 16;
/** A point's radius is this over the square root of their number, so that any number covers the knot. */
const COVERAGE = 13;
const BACKDROP = [0.05, 0.08, 0.13, 1];
/** The binding of each buffer in the shaders. */
const BINDINGS = { view: 0, points: 1, indices: 2, flags: 3, kept: 4, visible: 5, depths: 6, drawArguments: 7 };

/**
 * @param {GPUDevice} device
 * @param {number} count
 */
function createBuffers(device, count) {
  /** @type {(size: number, usage?: number) => GPUBuffer} */
  const create = (size, usage = 0) =>
    device.createBuffer({ size, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | usage });
  return {
    view: create(16, GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST),
    points: create(POINT_BYTES * count),
    indices: create(4 * count),
    flags: create(4 * count),
    kept: create(4),
    visible: create(4 * count),
    depths: create(4 * count),
    drawArguments: create(16, GPUBufferUsage.INDIRECT),
  };
}

/**
 * @param {GPUDevice} device
 * @param {GPUTextureFormat} format
 */
async function compileDrawing(device, format) {
  const module = await compileModule(device, SCENE + DRAW);
  /** @type {GPUBlendComponent} */
  const over = { srcFactor: "one", dstFactor: "one-minus-src-alpha" };
  const targets = [{ format, blend: { color: over, alpha: over } }];
  return device.createRenderPipelineAsync({ layout: "auto", vertex: { module }, fragment: { module, targets } });
}

/**
 * @param {GPUDevice} device
 * @param {GPUCanvasContext} context
 * @param {number} count A multiple of the workgroup's size.
 */
export async function createRenderer(device, context, count) {
  const format = navigator.gpu.getPreferredCanvasFormat();
  context.configure({ device, format });
  const buffers = createBuffers(device, count);
  const module = await compileModule(device, SCENE + STEPS);

  /** @type {(pipeline: GPUPipelineBase, names: (keyof typeof BINDINGS)[]) => GPUBindGroup} */
  const bind = (pipeline, names) => {
    const entries = names.map((name) => ({ binding: BINDINGS[name], resource: { buffer: buffers[name] } }));
    return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  };
  /** @type {(entryPoint: string, names: (keyof typeof BINDINGS)[]) => Promise<Step["record"]>} */
  const kernel = async (entryPoint, names) => {
    const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
    const bindGroups = [bind(pipeline, names)];
    return (encoder, timestampWrites) =>
      recordDispatch(encoder, pipeline, bindGroups, [count / WORKGROUP_SIZE], timestampWrites);
  };

  const [scatterPoints, cull, measureDepths, compact, sort, drawing] = await Promise.all([
    kernel("scatter_points", ["points", "indices"]),
    kernel("cull", ["view", "points", "flags"]),
    kernel("measure_depths", ["view", "points", "kept", "visible", "depths", "drawArguments"]),
    Compact.create(device, { type: "u32", maxCount: count }),
    Sort.create(device, { keys: "f32", values: "u32", descending: true, maxCount: count }),
    compileDrawing(device, format),
  ]);
  const drawingGroup = bind(drawing, ["view", "points", "visible"]);
  await submit(device, scatterPoints);

  /** @type {Step["record"]} */
  const keepVisible = (encoder, timestampWrites) => {
    const { indices, flags, visible, kept } = buffers;
    compact.encode(encoder, { input: indices, flags, output: visible, kept, count }, { timestampWrites });
  };
  /** @type {Step["record"]} */
  const sortFarToNear = (encoder, timestampWrites) => {
    const { depths, visible, kept } = buffers;
    sort.encode(encoder, { keys: depths, values: visible, count: kept }, { timestampWrites });
  };
  /** @type {Step["record"]} */
  const draw = (encoder, timestampWrites) => {
    const view = context.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view, loadOp: "clear", clearValue: BACKDROP, storeOp: "store" }],
      timestampWrites,
    });
    pass.setPipeline(drawing);
    pass.setBindGroup(0, drawingGroup);
    pass.drawIndirect(buffers.drawArguments, 0);
    pass.end();
  };

  return {
    device,
    count,
    buffers,

    /**
     * Sets the camera, and gives the steps that draw its frame.
     * @param {View} view
     * @returns {Step[]}
     */
    prepareFrame({ angle, nearest, isSorted }) {
      const aspect = context.canvas.width / context.canvas.height;
      device.queue.writeBuffer(buffers.view, 0, Float32Array.of(angle, nearest, aspect, COVERAGE / Math.sqrt(count)));
      return [
        { name: "Cull", isOurs: false, record: cull },
        { name: "Compact", isOurs: true, record: keepVisible },
        { name: "Measure depths", isOurs: false, record: measureDepths },
        ...(isSorted ? [{ name: "Sort", isOurs: true, record: sortFarToNear }] : []),
        { name: "Draw", isOurs: false, record: draw },
      ];
    },

    destroy() {
      for (const allocation of [compact, sort, ...Object.values(buffers)]) allocation.destroy();
    },
  };
}
