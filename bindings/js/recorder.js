// Follows a plan on WebGPU.

/** @import { Program } from "./index.d.ts" */
/** @typedef {{ next: WeakMap<GPUBuffer, Cache>, groups?: GPUBindGroup[] }} Cache */

export class Recorder {
  #device;
  #plan;
  #pipelines;
  #callers;
  /** Bind groups, by each of the caller's buffers in turn. @type {Cache} */
  #cache = { next: new WeakMap() };
  /** @type {Record<string, GPUBuffer>} */
  scratch = {};

  /**
   * @param {GPUDevice} device
   * @param {Program} program
   */
  constructor(device, { plan, modules }) {
    /** @type {Record<string, GPUComputePipeline>} */
    const compiled = {};
    /** @type {(label: string, entryPoint: string) => GPUComputePipeline} */
    const compile = (label, entryPoint) => {
      const code = modules[label];
      if (!label.endsWith(".wgsl") || typeof code !== "string") throw new TypeError(`\`${label}\` is no WGSL module`);
      const module = device.createShaderModule({ label, code });
      return device.createComputePipeline({ label, layout: "auto", compute: { module, entryPoint } });
    };
    this.#device = device;
    this.#plan = plan;
    this.#callers = plan.buffers.filter((own) => !own.scratch);
    this.#pipelines = plan.steps.map((step) => (compiled[step.module] ??= compile(step.module, step.entry_point)));
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.INDIRECT | GPUBufferUsage.COPY_DST;
    for (const { name, bytes, initial } of plan.buffers.filter((own) => own.scratch)) {
      this.scratch[name] = device.createBuffer({ label: name, size: bytes, usage });
      if (initial) device.queue.writeBuffer(this.scratch[name], 0, Uint32Array.from(initial));
    }
  }

  /** @param {Record<string, GPUBuffer>} buffers */
  #bind(buffers) {
    /** @type {(name: string, cause: string) => never} */
    const refuse = (name, cause) => {
      throw new RangeError(`the buffer \`${name}\` ${cause}`);
    };
    for (const { name, bytes } of this.#callers) {
      const { size, usage } = buffers[name];
      const twin = this.#callers.find((own) => own.name !== name && buffers[own.name] === buffers[name]);
      if (twin) refuse(name, `is also given as \`${twin.name}\``);
      if (size < bytes) refuse(name, `has ${size} bytes, and needs ${bytes}`);
      if (!(usage & GPUBufferUsage.STORAGE)) refuse(name, "lacks the usage STORAGE");
    }
    const sizes = Object.fromEntries(this.#plan.buffers.map((own) => [own.name, own.bytes]));
    return this.#plan.steps.map((step, at) => {
      const entries = step.bindings.map(({ binding, buffer: name, offset = 0 }) => ({
        binding,
        resource: { buffer: this.scratch[name] ?? buffers[name], offset, size: sizes[name] - offset },
      }));
      return this.#device.createBindGroup({ layout: this.#pipelines[at].getBindGroupLayout(0), entries });
    });
  }

  /**
   * @param {GPUCommandEncoder} encoder
   * @param {Record<string, GPUBuffer>} buffers
   */
  encode(encoder, buffers) {
    let cache = this.#cache;
    for (const name in buffers) {
      const isKnown = !buffers[name] || this.#callers.some((own) => own.name === name);
      if (!isKnown) throw new RangeError(`the buffer \`${name}\` is not in the plan`);
    }
    for (const { name } of this.#callers) {
      if (!buffers[name]) throw new RangeError(`the buffer \`${name}\` is missing`);
      const next = cache.next.get(buffers[name]) ?? { next: new WeakMap() };
      cache.next.set(buffers[name], next);
      cache = next;
    }
    const groups = (cache.groups ??= this.#bind(buffers));
    const pass = encoder.beginComputePass();
    this.#plan.steps.forEach(({ workgroups, indirect }, at) => {
      pass.setPipeline(this.#pipelines[at]);
      pass.setBindGroup(0, groups[at]);
      if (indirect) pass.dispatchWorkgroupsIndirect(this.scratch[indirect.buffer], indirect.offset);
      else if (workgroups) pass.dispatchWorkgroups(...workgroups);
    });
    pass.end();
  }

  destroy() {
    for (const buffer of Object.values(this.scratch)) buffer.destroy();
  }
}
