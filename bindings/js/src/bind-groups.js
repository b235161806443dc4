// Remembers a pipeline's bind groups, so that encoding the same buffers again makes nothing.

/** @typedef {{ binding: number, resource: import("./arguments.js").Range }} Entry */

/**
 * A node of a tree with one level for each binding. The tree holds buffers weakly, so a bind group
 * goes when one of its buffers does.
 * @typedef {{ children?: WeakMap<GPUBuffer, Map<string, Node>>, group?: GPUBindGroup }} Node
 */

export class BindGroups {
  #device;
  #pipeline;
  /** One tree for each group's number. @type {Node[]} */
  #roots = [];

  /**
   * @param {GPUDevice} device
   * @param {GPUComputePipeline} pipeline
   */
  constructor(device, pipeline) {
    this.#device = device;
    this.#pipeline = pipeline;
  }

  /**
   * @param {number} group
   * @param {Entry[]} entries
   */
  get(group, entries) {
    let node = (this.#roots[group] ??= {});
    for (const { buffer, offset, size } of entries.map((entry) => entry.resource)) {
      node.children ??= new WeakMap();
      const byRange = node.children.get(buffer) ?? new Map();
      node.children.set(buffer, byRange);
      const key = `${offset}+${size}`;
      node = byRange.get(key) ?? {};
      byRange.set(key, node);
    }
    return (node.group ??= this.#device.createBindGroup({
      label: this.#pipeline.label,
      layout: this.#pipeline.getBindGroupLayout(group),
      entries,
    }));
  }
}
