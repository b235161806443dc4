// Reads the buffers' types and the workgroup's size from a SPIR-V module that the linker wrote.

import { scalarNamed } from "./scalars.js";

/**
 * @import { Scalar } from "./scalars.js"
 * @typedef {{ kind: "numbers", scalar: Scalar, components: number }} Numbers A scalar or a vector.
 * @typedef {{ kind: "array", element: Type, count: number | null, stride: number }} ArrayType
 *   The count is null if the buffer's size decides it. A matrix is an array of its columns.
 * @typedef {{ kind: "struct", members: { name: string, offset: number, type: Type }[] }} Struct
 * @typedef {Numbers | ArrayType | Struct} Type
 * @typedef {{ group: number, binding: number, type: Type }} BufferVariable
 */

const HEADER_WORDS = 5;
const OP = {
  name: 5,
  memberName: 6,
  executionMode: 16,
  typeInt: 21,
  typeFloat: 22,
  typeVector: 23,
  typeMatrix: 24,
  typeArray: 28,
  typeRuntimeArray: 29,
  typeStruct: 30,
  typePointer: 32,
  constant: 43,
  variable: 59,
  decorate: 71,
  memberDecorate: 72,
};
const DECORATION = { arrayStride: 6, binding: 33, descriptorSet: 34, offset: 35 };
const LOCAL_SIZE = 17;

/** @param {Uint32Array} words */
function readString(words) {
  const bytes = new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

export class SpirvModule {
  /** The operands of each instruction, by its opcode. @type {Map<number, Uint32Array[]>} */
  #instructions = new Map();

  /** @param {Uint32Array} words */
  constructor(words) {
    for (let at = HEADER_WORDS; at < words.length; at += words[at] >>> 16) {
      const opcode = words[at] & 0xffff;
      const alike = this.#instructions.get(opcode) ?? [];
      alike.push(words.subarray(at + 1, at + (words[at] >>> 16)));
      this.#instructions.set(opcode, alike);
    }
  }

  /**
   * Finds an instruction by its first operands, and gives the operands that follow them.
   * A null among them matches any operand.
   * @param {number} opcode
   * @param {(number | null)[]} leading
   */
  #find(opcode, ...leading) {
    const alike = this.#instructions.get(opcode) ?? [];
    const found = alike.find((operands) => leading.every((word, at) => word === null || word === operands[at]));
    return found?.subarray(leading.length);
  }

  /**
   * As `#find`, for an instruction that a valid module must have.
   * @param {number} opcode
   * @param {(number | null)[]} leading
   */
  #require(opcode, ...leading) {
    const operands = this.#find(opcode, ...leading);
    if (!operands) throw new Error(`The linker's SPIR-V lacks an instruction with opcode ${opcode}.`);
    return operands;
  }

  /**
   * @param {number} id
   * @returns {Numbers | undefined}
   */
  #numbers(id) {
    const int = this.#find(OP.typeInt, id);
    const float = this.#find(OP.typeFloat, id);
    const vector = this.#find(OP.typeVector, id);
    if (int) {
      const [bits, isSigned] = int;
      return { kind: "numbers", scalar: scalarNamed(`${isSigned ? "i" : "u"}${bits}`), components: 1 };
    }
    if (float) return { kind: "numbers", scalar: scalarNamed(`f${float[0]}`), components: 1 };
    const component = vector && this.#numbers(vector[0]);
    return component && { ...component, components: vector[1] };
  }

  /**
   * @param {number} id
   * @returns {ArrayType | undefined}
   */
  #matrix(id) {
    const matrix = this.#find(OP.typeMatrix, id);
    const column = matrix && this.#numbers(matrix[0]);
    if (!column) return undefined;
    // A column of three is aligned like a column of four.
    const stride = column.scalar.bytes * (column.components === 2 ? 2 : 4);
    return { kind: "array", element: column, count: matrix[1], stride };
  }

  /**
   * @param {number} id
   * @returns {ArrayType | undefined}
   */
  #array(id) {
    const array = this.#find(OP.typeArray, id) ?? this.#find(OP.typeRuntimeArray, id);
    if (!array) return undefined;
    const [element, countId] = array;
    const count = countId === undefined ? null : this.#require(OP.constant, null, countId)[0];
    const [stride] = this.#require(OP.decorate, id, DECORATION.arrayStride);
    return { kind: "array", element: this.#type(element), count, stride };
  }

  /**
   * @param {number} id
   * @returns {Type}
   */
  #struct(id) {
    const memberTypes = [...this.#require(OP.typeStruct, id)];
    // A SPIR-V buffer must be a struct, so other types are wrapped in one whose member has no name.
    if (!this.#find(OP.memberName, id, 0)) return this.#type(memberTypes[0]);
    const members = memberTypes.map((type, number) => ({
      name: readString(this.#require(OP.memberName, id, number)),
      offset: this.#require(OP.memberDecorate, id, number, DECORATION.offset)[0],
      type: this.#type(type),
    }));
    return { kind: "struct", members };
  }

  /**
   * @param {number} id
   * @returns {Type}
   */
  #type(id) {
    return this.#numbers(id) ?? this.#matrix(id) ?? this.#array(id) ?? this.#struct(id);
  }

  /**
   * @param {string} name
   * @returns {BufferVariable}
   */
  buffer(name) {
    for (const [pointer, id] of this.#instructions.get(OP.variable) ?? []) {
      const label = this.#find(OP.name, id);
      if (!label || readString(label) !== name) continue;
      return {
        group: this.#require(OP.decorate, id, DECORATION.descriptorSet)[0],
        binding: this.#require(OP.decorate, id, DECORATION.binding)[0],
        type: this.#type(this.#require(OP.typePointer, pointer, null)[0]),
      };
    }
    throw new Error(`The linker's SPIR-V has no buffer named \`${name}\`.`);
  }

  workgroupSize() {
    return [...this.#require(OP.executionMode, null, LOCAL_SIZE)];
  }
}
