// Says which inputs a shader has, gives each its default, and builds the resources' bytes from them.

import { messageOf, showCount } from "../../shared/text.js";
import { randomWord } from "../../shared/random.js";
import { layOutBuffer, offsetOf, scalarCount, showType } from "../shader/series.js";
import { layOutTexture } from "../shader/textures.js";
import { readPattern } from "./patterns.js";

/**
 * @import { BufferResource, Interface, Resource, TextureResource } from "../shader/reflect.js"
 * @import { Layout, Series } from "../shader/series.js"
 *
 * @typedef {Record<string, string>} Settings What the visitor has typed, by each field's key.
 * @typedef {{ key: string, label: string, detail: string, value: string, caption?: string, choices?: string[] }} Field
 *   Errors name a field by its label. Under its group's title the form shows its shorter caption, if it has one.
 * @typedef {{ title: string, detail: string, fields: Field[] }} FieldGroup
 * @typedef {BufferResource | TextureResource} Filled
 * @typedef {{ resource: Filled, length: number, series: Series[], view: DataView<ArrayBuffer> }} Contents
 */

/** An array starts with room for this many elements for each invocation, and at least `SHORTEST_DEFAULT`. */
const ELEMENTS_PER_INVOCATION = 4;
const SHORTEST_DEFAULT = 4096;
const DEFAULT_TEXTURE_SIDE = 16;
/** The page keeps several copies of each resource, so it takes none that is larger than this. */
const MOST_BYTES = 128 * 2 ** 20;
const COUNTING = "0..7";

/** An error in what the visitor typed into one field. */
export class FieldError extends Error {
  /**
   * @param {Field} field
   * @param {string} message
   */
  constructor(field, message) {
    super(`${field.label}: ${message}`);
    this.key = field.key;
  }
}

/**
 * @param {string} text
 * @returns {number | null}
 */
function positiveInteger(text) {
  return /^\s*0*[1-9]\d*\s*$/.test(text) ? Number(text) : null;
}

/**
 * @param {Filled} resource
 * @param {number} length
 * @returns {Layout}
 */
function layOut(resource, length) {
  return resource.kind === "buffer"
    ? layOutBuffer(resource, length)
    : layOutTexture(resource.name, resource.texture, length);
}

/** @param {Resource} resource */
export function hasRuntimeArray(resource) {
  return resource.kind === "buffer" && resource.fixedBytes === null;
}

/** The inputs of one entry point, as the visitor has set them. */
export class Inputs {
  #settings;
  #resources;
  #invocations;

  /**
   * @param {Interface} shader
   * @param {Settings} settings
   */
  constructor(shader, settings) {
    this.#settings = settings;
    this.#resources = shader.resources.filter((resource) => resource.kind !== "sampler");
    const workgroups = this.#workgroupFields().map(({ value }) => positiveInteger(value) ?? 1);
    this.#invocations = [...shader.workgroupSize, ...workgroups].reduce((product, extent) => product * extent);
    this.shader = shader;
  }

  /**
   * @param {string} key
   * @param {string} label
   * @param {string | number} standard The value until the visitor types another.
   * @param {Partial<Field>} extras
   * @returns {Field}
   */
  #field(key, label, standard, extras) {
    return { key, label, detail: "", value: this.#settings[key] ?? String(standard), ...extras };
  }

  #workgroupFields() {
    return ["x", "y", "z"].map((axis) =>
      this.#field(`workgroups:${axis}`, `Workgroups along ${axis}`, 1, { caption: `Along ${axis}` }),
    );
  }

  /** @param {TextureResource} texture */
  #sideField({ name }) {
    return this.#field(`length:${name}`, `Side of ${name}`, DEFAULT_TEXTURE_SIDE, { caption: "Side" });
  }

  /** @param {Filled} resource */
  #lengthField(resource) {
    if (resource.kind === "texture") return this.#sideField(resource);
    if (!hasRuntimeArray(resource)) return null;
    const standard = Math.max(SHORTEST_DEFAULT, ELEMENTS_PER_INVOCATION * this.#invocations);
    return this.#field(`length:${resource.name}`, `Length of ${resource.name}`, standard, { caption: "Length" });
  }

  /**
   * @param {Filled} resource
   * @param {Series} series
   */
  #standardPattern(resource, { scalar, dimensions }) {
    const isArray = dimensions.length > 0;
    const counting = scalar.most > 1 ? COUNTING : "random(0, 1)";
    if (!resource.isWritable) {
      // A lone integer is most often a count, and a lone float a scale.
      const lone = scalar.isInteger ? this.#invocations : 1;
      return isArray ? counting : lone;
    }
    // A shader that has no array to read from most likely works in place.
    const hasArrayInput = this.#resources.some(
      (other) => !other.isWritable && layOut(other, 2).series.some((input) => input.dimensions.length > 0),
    );
    const isData = isArray && resource.kind === "buffer" && !resource.hasAtomics && !hasArrayInput;
    return isData ? counting : 0;
  }

  /**
   * @param {Filled} resource
   * @param {Series} series
   */
  #patternField(resource, series) {
    const { path } = series;
    const extras = { caption: path === resource.name ? "Values" : path, detail: showType(series) };
    return this.#field(`values:${path}`, path, this.#standardPattern(resource, series), extras);
  }

  /**
   * @param {Field} field
   * @param {number} [most] The device's limit.
   */
  #count(field, most = Infinity) {
    const count = positiveInteger(field.value);
    if (count === null) throw new FieldError(field, "Give a whole number from 1 up.");
    if (count > most) throw new FieldError(field, `This device allows at most ${showCount(most)}.`);
    return count;
  }

  /** @returns {FieldGroup[]} */
  fieldGroups() {
    const size = this.shader.workgroupSize.join(" × ");
    const dispatch = { title: "Workgroups", detail: `each of ${size} invocations`, fields: this.#workgroupFields() };
    const resources = this.#resources.map((resource) => {
      const lengthField = this.#lengthField(resource);
      const { series } = layOut(resource, positiveInteger(lengthField?.value ?? "") ?? DEFAULT_TEXTURE_SIDE);
      const patternFields = series.map((one) => this.#patternField(resource, one));
      const access = resource.isWritable ? "writable" : "read-only";
      return {
        title: resource.name,
        detail: `${access} ${resource.kind}, group ${resource.group}, binding ${resource.binding}`,
        fields: lengthField ? [lengthField, ...patternFields] : patternFields,
      };
    });
    return [dispatch, ...resources];
  }

  /** @param {number} most The device's limit on each axis. */
  workgroups(most) {
    return this.#workgroupFields().map((field) => this.#count(field, most));
  }

  /** @param {GPUSupportedLimits} limits */
  checkTextureSides(limits) {
    for (const resource of this.#resources) {
      if (resource.kind !== "texture") continue;
      // A 3D texture passes `MOST_BYTES` long before it reaches its own limit.
      const isLine = resource.texture.viewDimension === "1d";
      this.#count(this.#sideField(resource), isLine ? limits.maxTextureDimension1D : limits.maxTextureDimension2D);
    }
  }

  /**
   * @param {Filled} resource
   * @param {Series} series
   * @param {DataView} view
   */
  #fill(resource, series, view) {
    const field = this.#patternField(resource, series);
    let nextValue;
    try {
      nextValue = readPattern(field.value, series.scalar, randomWord(1000 * resource.binding + series.offset));
    } catch (error) {
      throw new FieldError(field, messageOf(error));
    }
    const count = scalarCount(series);
    for (let position = 0; position < count; position++)
      series.scalar.write(view, offsetOf(series, position), nextValue());
  }

  /**
   * Builds what each buffer and texture holds before a run.
   * @param {(length: number) => number} [stretch] Changes the length of each runtime-sized array.
   * @returns {Contents[]}
   */
  contents(stretch = (length) => length) {
    return this.#resources.map((resource) => {
      const lengthField = this.#lengthField(resource);
      const asked = lengthField ? this.#count(lengthField) : 0;
      const length = hasRuntimeArray(resource) ? stretch(asked) : asked;
      const { bytes, series } = layOut(resource, length);
      if (bytes > MOST_BYTES) {
        const cause = `\`${resource.name}\` would take ${showCount(bytes)} bytes, and the playground allows ${showCount(MOST_BYTES)}.`;
        throw lengthField ? new FieldError(lengthField, cause) : new RangeError(cause);
      }
      const view = new DataView(new ArrayBuffer(bytes));
      for (const one of series) this.#fill(resource, one, view);
      return { resource, length, series, view };
    });
  }
}
