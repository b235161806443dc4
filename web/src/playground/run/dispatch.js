// Binds an entry point's resources, dispatches it, and reads back those that it may write.

import { checked, compilePipeline, download, readBack, recordDispatch, submit, upload } from "../../shared/gpu.js";
import { layOutTexture, textureExtent } from "../shader/textures.js";

/**
 * @import { Interface, Resource, TextureResource } from "../shader/reflect.js"
 * @import { Contents } from "./inputs.js"
 * @typedef {{ handle: GPUBindingResource, read(): Promise<ArrayBuffer>, destroy(): void }} Allocation
 */

/**
 * @param {GPUDevice} device
 * @param {DataView<ArrayBuffer>} view
 * @returns {Allocation}
 */
function allocateBuffer(device, view) {
  const buffer = upload(device, view, GPUBufferUsage.UNIFORM);
  return {
    handle: { buffer },
    read: async () => (await download(device, buffer)).buffer,
    destroy: () => buffer.destroy(),
  };
}

/**
 * @param {GPUDevice} device
 * @param {TextureResource} resource
 * @param {Contents} contents
 * @returns {Allocation}
 */
function allocateTexture(device, { name, texture: kind }, { length, view }) {
  const size = textureExtent(kind, length);
  const binding = kind.entry.storageTexture ? GPUTextureUsage.STORAGE_BINDING : GPUTextureUsage.TEXTURE_BINDING;
  const texture = device.createTexture({
    label: name,
    size,
    format: kind.format,
    dimension: kind.viewDimension === "1d" || kind.viewDimension === "3d" ? kind.viewDimension : "2d",
    usage: binding | GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST,
  });
  const rows = { bytesPerRow: layOutTexture(name, kind, length).bytesPerRow, rowsPerImage: size[1] };
  device.queue.writeTexture({ texture }, view, rows, size);
  return {
    handle: texture.createView({ dimension: kind.viewDimension }),
    read: () =>
      readBack(device, view.byteLength, (encoder, buffer) =>
        encoder.copyTextureToBuffer({ texture }, { buffer, ...rows }, size),
      ),
    destroy: () => texture.destroy(),
  };
}

/**
 * @param {GPUDevice} device
 * @param {Resource} sampler
 */
function createSampler(device, { entry }) {
  return device.createSampler(entry.sampler?.type === "comparison" ? { compare: "less" } : {});
}

/**
 * Compiles a shader, and gives a function that runs it.
 * @param {GPUDevice} device
 * @param {string} code
 * @param {Interface} shader
 */
export async function prepareDispatch(device, code, { entryPoint, resources }) {
  const groupCount = Math.max(0, ...resources.map(({ group }) => group + 1));
  const groups = Array.from({ length: groupCount }, (_, number) => resources.filter(({ group }) => group === number));
  const groupLayouts = await checked(device, () =>
    groups.map((members) => {
      const entries = members.map(({ binding, entry }) => ({ ...entry, binding, visibility: GPUShaderStage.COMPUTE }));
      return device.createBindGroupLayout({ entries });
    }),
  );
  const layout = await checked(device, () => device.createPipelineLayout({ bindGroupLayouts: groupLayouts }));
  const pipeline = await compilePipeline(device, code, { entryPoint, layout });

  /**
   * @param {Contents[]} before
   * @param {number[]} workgroups
   * @returns {Promise<Contents[]>} What the same resources hold afterwards.
   */
  return async function dispatch(before, workgroups) {
    /** @type {Map<Resource, Allocation>} */
    const allocations = new Map();
    try {
      const bindGroups = await checked(device, () => {
        for (const contents of before) {
          const { resource, view } = contents;
          const isBuffer = resource.kind === "buffer";
          allocations.set(
            resource,
            isBuffer ? allocateBuffer(device, view) : allocateTexture(device, resource, contents),
          );
        }
        return groups.map((members, number) => {
          const entries = members.map((member) => ({
            binding: member.binding,
            resource: allocations.get(member)?.handle ?? createSampler(device, member),
          }));
          return device.createBindGroup({ layout: groupLayouts[number], entries });
        });
      });
      await submit(device, (encoder) => recordDispatch(encoder, pipeline, bindGroups, workgroups));
      const after = [];
      for (const contents of before) {
        const bytes = contents.resource.isWritable && (await allocations.get(contents.resource)?.read());
        after.push(bytes ? { ...contents, view: new DataView(bytes) } : contents);
      }
      return after;
    } finally {
      for (const allocation of allocations.values()) allocation.destroy();
    }
  };
}
