// Finds the resources that an entry point uses, with their real types and layouts.
//
// The linker does the hard part. It is given a small module that has only the declarations of the
// resources, and it compiles that to SPIR-V, where every alias, constant and offset is worked out.
// The functions stay out, so the answer does not depend on what they contain.

import { link } from "spirv-group";
import { messageOf } from "../../shared/text.js";
import { enabledExtensions, reachedFrom, wordsOf } from "./outline.js";
import { runtimeArray } from "./series.js";
import { SpirvModule } from "./spirv.js";
import { textureKind } from "./textures.js";

/**
 * @import { Declaration } from "./outline.js"
 * @import { Type } from "./spirv.js"
 * @import { TextureKind } from "./textures.js"
 *
 * @typedef {object} Binding
 * @property {string} name
 * @property {number} group
 * @property {number} binding
 * @property {boolean} isWritable
 * @property {Partial<GPUBindGroupLayoutEntry>} entry
 *
 * @typedef {Binding & { kind: "buffer", type: Type, fixedBytes: number | null, hasAtomics: boolean }} BufferResource
 * @typedef {Binding & { kind: "texture", texture: TextureKind }} TextureResource
 * @typedef {Binding & { kind: "sampler" }} SamplerResource
 * @typedef {BufferResource | TextureResource | SamplerResource} Resource
 *
 * @typedef {Record<string, number | boolean>} Overrides
 *
 * @typedef {object} Interface
 * @property {string} entryPoint
 * @property {number[]} workgroupSize
 * @property {Resource[]} resources
 * @property {boolean} measuresArrays Whether it calls `arrayLength`.
 */

/** @param {Declaration} variable */
function isResource({ keyword, space }) {
  return keyword === "var" && !["private", "workgroup"].includes(space[0]);
}

/**
 * The words of a variable's type, with aliases replaced.
 * @param {Declaration[]} declarations
 * @param {Declaration} variable
 */
function typeWords(declarations, variable) {
  const unused = new Set(declarations.filter(({ keyword }) => keyword === "alias"));
  /** @type {(declaration: Declaration) => string[]} */
  const expand = ({ rest }) =>
    (rest.match(/\p{XID_Continue}+/gu) ?? []).flatMap((word) => {
      const alias = [...unused].find(({ name }) => name === word);
      // Using each alias once keeps one that names itself from looping.
      return alias && unused.delete(alias) ? expand(alias) : [word];
    });
  return expand(variable);
}

/**
 * The type that the small module gives a resource. Of a texture or a sampler only the binding is wanted.
 * @param {Declaration} variable
 */
function storedType({ space, rest }) {
  return space.length > 0 ? rest.replace(":", "").replace(";", "") : "u32";
}

/**
 * Compiles the small module. Every resource is a storage buffer there, because SPIR-V lays out the
 * matrices of a uniform buffer in its own way.
 * @param {Declaration[]} declarations
 * @param {Declaration} entryPoint
 * @param {Overrides} overrides
 * @param {{ variable: Declaration, type: string }[]} buffers
 */
function compileSmallModule(declarations, entryPoint, overrides, buffers) {
  const uses = buffers.map(({ variable }) => `_ = &${variable.name};`).join(" ");
  const roots = [
    ...buffers.map(
      ({ variable, type }) => `${variable.attributes} var<storage, read_write> ${variable.name}: ${type};`,
    ),
    `${entryPoint.attributes} fn ${entryPoint.name}() { ${uses} }`,
  ];
  const typesAndConstants = declarations.filter(({ keyword }) => keyword !== "fn" && keyword !== "var");
  const needed = reachedFrom(typesAndConstants, roots.join("\n"));
  const neededOverrides = Object.entries(overrides).filter(([override]) =>
    needed.some(({ name }) => name === override),
  );
  const directives = enabledExtensions(declarations).includes("f16") ? ["enable f16;"] : [];
  const source = [...directives, ...needed.map(({ text }) => text), ...roots].join("\n");
  try {
    return new SpirvModule(link(source, { emit: "spv", override: Object.fromEntries(neededOverrides) }).spirv);
  } catch (error) {
    // The error's place and its quoted line are in the small module, which the visitor never sees.
    const [firstLine] = messageOf(error).split("\n");
    const cause = firstLine.replace(/^\S+:\d+: /, "");
    throw new Error(`The playground cannot work out the resources of \`${entryPoint.name}\`: ${cause}`);
  }
}

/**
 * @param {Declaration[]} declarations
 * @param {Declaration} variable
 * @param {SpirvModule} module
 * @param {SpirvModule} sizes Has an array of each type whose size is fixed.
 * @returns {Resource}
 */
function describe(declarations, variable, module, sizes) {
  const { name, space } = variable;
  const { group, binding, type } = module.buffer(name);
  const place = { name, group, binding };
  if (space[0] === "uniform" || space[0] === "storage") {
    const isWritable = space[1] === "read_write";
    const bindingType = space[0] === "uniform" ? "uniform" : isWritable ? "storage" : "read-only-storage";
    const types = declarations.filter(({ keyword }) => keyword === "struct" || keyword === "alias");
    const parts = [variable, ...reachedFrom(types, variable.rest)];
    const hasAtomics = parts.some(({ text }) => wordsOf(text).includes("atomic"));
    const fixedBytes = runtimeArray(type) ? null : (runtimeArray(sizes.buffer(name).type)?.stride ?? null);
    return {
      ...place,
      kind: "buffer",
      isWritable,
      entry: { buffer: { type: bindingType } },
      type,
      fixedBytes,
      hasAtomics,
    };
  }
  const words = typeWords(declarations, variable);
  if (words[0] === "sampler" || words[0] === "sampler_comparison") {
    const samplerType = words[0] === "sampler" ? "filtering" : "comparison";
    return { ...place, kind: "sampler", isWritable: false, entry: { sampler: { type: samplerType } } };
  }
  const texture = textureKind(words);
  if (!texture) throw new Error(`The playground cannot fill \`${name}\`, which is a ${words.join(" ")}.`);
  const isWritable = (texture.entry.storageTexture?.access ?? "read-only") !== "read-only";
  return { ...place, kind: "texture", isWritable, entry: texture.entry, texture };
}

/**
 * @param {Declaration[]} declarations
 * @param {Declaration} entryPoint
 * @param {Overrides} overrides
 * @returns {Interface}
 */
export function reflect(declarations, entryPoint, overrides) {
  const reached = reachedFrom(declarations, entryPoint.name);
  const variables = reached.filter(isResource);
  const unbound = variables.find(({ space }) => ![undefined, "uniform", "storage"].includes(space[0]));
  if (unbound)
    throw new Error(
      `The playground cannot fill \`${unbound.name}\`, which is in the ${unbound.space[0]} address space.`,
    );

  const buffers = variables.map((variable) => ({ variable, type: storedType(variable) }));
  const module = compileSmallModule(declarations, entryPoint, overrides, buffers);
  // SPIR-V does not give the padding at the end of a struct, but the stride of an array includes it.
  const arraysOfFixedTypes = buffers
    .filter(({ variable }) => !runtimeArray(module.buffer(variable.name).type))
    .map(({ variable, type }) => ({ variable, type: `array<${type}>` }));
  const sizes = compileSmallModule(declarations, entryPoint, overrides, arraysOfFixedTypes);
  return {
    entryPoint: entryPoint.name,
    workgroupSize: module.workgroupSize(),
    resources: variables.map((variable) => describe(declarations, variable, module, sizes)),
    measuresArrays: reached.some((declaration) => wordsOf(declaration.text).includes("arrayLength")),
  };
}
