// Calls the C interface, compiled to WebAssembly.

import { LinkError } from "./errors.js";

/** @typedef {Record<string, (...numbers: number[]) => number> & { memory: WebAssembly.Memory }} Exports */

/** Gives a fresh instance of the linker. The package's entry sets it. @type {() => WebAssembly.Instance} */
let instantiate;
/** @type {Exports | undefined} */
let current;

/** @param {() => WebAssembly.Instance} loader */
export function setLoader(loader) {
  instantiate = loader;
}

/** One use of the linker, which frees all that it allocated when it ends. */
export class Session {
  /** @type {(() => void)[]} */
  #cleanups = [];
  wasm = (current ??= /** @type {Exports} */ (instantiate().exports));

  /**
   * @template T
   * @param {(session: Session) => T} work
   * @returns {T}
   */
  static run(work) {
    const session = new Session();
    try {
      return work(session);
    } catch (error) {
      if (error instanceof LinkError) throw error;
      // A trap leaves the module's memory unsound, so the next call gets a new instance.
      current = undefined;
      throw new LinkError(`the linker stopped: ${error}`, "linker");
    } finally {
      if (current) session.#cleanups.forEach((cleanup) => cleanup());
    }
  }

  /**
   * Has an object freed when the session ends.
   * @param {"error" | "options" | "output" | "plan"} type
   * @param {number} address
   */
  adopt(type, address) {
    this.#cleanups.push(() => this.wasm[`spirv_group_${type}_free`](address));
    return address;
  }

  /**
   * The address of some zeros.
   * @param {number} size
   */
  #allocate(size) {
    // WebAssembly gives addresses from 2 GiB up as negative numbers.
    const address = this.wasm.spirv_group_allocate(size) >>> 0;
    this.#cleanups.push(() => this.wasm.spirv_group_release(address, size));
    return address;
  }

  /**
   * Copies a string into the module's memory, with a zero after it.
   * @param {string} text
   */
  write(text) {
    const bytes = new TextEncoder().encode(text);
    const address = this.#allocate(bytes.length + 1);
    new Uint8Array(this.wasm.memory.buffer, address).set(bytes);
    return { address, size: bytes.length };
  }

  /**
   * The string at an address, or null for a null pointer.
   * @param {number} address
   */
  read(address) {
    if (!address) return null;
    const bytes = new Uint8Array(this.wasm.memory.buffer, address >>> 0);
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /**
   * Throws the error that a call gave, if it gave one.
   * @param {number} error
   */
  check(error) {
    if (!error) return;
    this.adopt("error", error);
    /** @type {(name: string) => string | null} */
    const field = (name) => this.read(this.wasm[`spirv_group_error_${name}`](error));
    const place = { function: field("function"), file: field("file"), line: this.wasm.spirv_group_error_line(error) || null };
    throw new LinkError(field("message") ?? "", field("kind") ?? "", field("help"), place);
  }

  /**
   * Calls a function that stores a new object through its last argument, and gives that object.
   * @param {"output" | "plan"} type
   * @param {string} name
   * @param {number[]} leading
   */
  make(type, name, ...leading) {
    const slot = this.#allocate(4);
    this.check(this.wasm[name](...leading, slot));
    return this.adopt(type, new Uint32Array(this.wasm.memory.buffer, slot, 1)[0]);
  }
}
