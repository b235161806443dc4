// Plans with no linker: it finds a variant that was linked already, and fits it to the request.

import { camelCase, isWholeNumber, LinkError, quote } from "../errors.js";
import { resized } from "../formulas.js";
import { openArchive } from "./archive.js";
import { classesOf, expand } from "./variants.js";

/** @import { Program } from "../../recorder.d.ts" */
/** @import { Group, Variant } from "./variants.js" */

/**
 * What an algorithm's entry holds. Any option that is in none of the lists must equal a variant's.
 * @typedef {object} Catalogue
 * @property {Group[]} groups
 * @property {string[]} capacities Options that resize a plan. A variant has those that the request has.
 * @property {string[]} [constants] Options that are a `const` in the modules, such as `FIRST_BIT` for `firstBit`.
 * @property {string[]} [bounds] Those constants that must be no greater than the variant's.
 * @property {Record<string, Record<string, string | null>>} [aliases] For an option, the values that have
 *   the modules of another value, or with null of the default.
 */

const HELP = 'import the class from "spirv-group", or plan with the Vite plugin or `npx spirv-group plan`';
/** These only check a request, and the recorder checks the device's own limits. */
const IGNORED = ["algorithm", "maxBufferBytes", "maxStorageBuffers"];

/** @param {unknown} value */
const isGiven = (value) => value != null && value !== false;

/**
 * @param {Catalogue} catalogue
 * @param {string} packed The variants' programs, in the order of `expand`.
 * @param {(request: Variant) => Variant} complete Checks the algorithm's own numbers, and fills in their defaults.
 * @returns {import("../algorithm.js").Planner}
 */
export function prelinkedPlanner(catalogue, packed, complete = (request) => request) {
  return (given, device) => {
    const request = complete(readRequest(catalogue, given));
    const variants = expand(catalogue.groups);
    const matches = findMatches(catalogue, variants, request);
    const programAt = openArchive(packed);

    /** @type {string | undefined} */
    let excess;
    for (const deviceClass of classesOf(device)) {
      for (const variant of matches.filter((match) => match.device === deviceClass)) {
        const program = programAt(variants.indexOf(variant));
        excess = findExcess(program, request);
        if (!excess) return fit(catalogue, program, request);
      }
    }
    throw new LinkError(excess ?? `this entry has no such plan for this device: ${HELP}`, "target");
  };
}

/**
 * The options that are given, with each alias replaced.
 * @param {Catalogue} catalogue
 * @param {Variant} given
 */
function readRequest({ capacities, aliases }, given) {
  for (const option of ["type", "maxCount"]) {
    if (given[option] == null) throw new LinkError(`\`${option}\` is missing`, "input");
  }
  /** @type {Variant} */
  const request = {};
  for (const [option, value] of Object.entries(given)) {
    if (!isGiven(value) || IGNORED.includes(option)) continue;
    if (capacities.includes(option) && !isWholeNumber(value)) {
      throw new LinkError(`\`${option}\` cannot be ${quote(value)}: it must be a whole number`, "input");
    }
    const alias = aliases?.[option]?.[value];
    if (alias !== null) request[option] = alias ?? value;
  }
  return request;
}

/**
 * The variants that serve a request on some device. If there are none, the error names the first
 * option that leaves none.
 * @param {Catalogue} catalogue
 * @param {Variant[]} variants
 * @param {Variant} request
 */
function findMatches({ capacities, constants = [], bounds = [] }, variants, request) {
  /** @type {(variant: Variant, option: string) => boolean} */
  const serves = (variant, option) => {
    const wanted = request[option];
    const linked = variant[option];
    if (bounds.includes(option)) return wanted <= linked;
    // A switch that is a constant is linked as false, and serves both values.
    if (constants.includes(option) && linked === false) return wanted === undefined || wanted === true;
    if (constants.includes(option) || capacities.includes(option)) return isGiven(wanted) === isGiven(linked);
    return wanted === (linked ?? undefined);
  };

  let matches = variants;
  const options = new Set(["type", ...Object.keys(request), ...variants.flatMap(Object.keys)]);
  options.delete("device");
  for (const option of options) {
    matches = matches.filter((variant) => serves(variant, option));
    if (matches.length > 0) continue;
    const value = option === "source" ? "given" : quote(request[option]);
    const fault = option in request ? `\`${option}\` cannot be ${value}` : `\`${option}\` is missing`;
    throw new LinkError(`${fault} in this entry, which has no linker. If the request is right, ${HELP}`, "target");
  }
  return matches;
}

/**
 * Says which capacity of the request is past what a program serves, if one is.
 * @param {Program} program
 * @param {Variant} request
 */
function findExcess({ plan }, request) {
  for (const [name, { most }] of Object.entries(plan.capacities ?? {})) {
    const option = camelCase(name);
    if (request[option] > most) return `\`${option}\` is ${request[option]}, past this plan's limit of ${most}`;
  }
  return undefined;
}

/**
 * @param {Catalogue} catalogue
 * @param {Program} program
 * @param {Variant} request
 * @returns {Program}
 */
function fit({ capacities, constants = [] }, { plan, modules }, request) {
  for (const option of constants.filter((option) => option in request)) {
    for (const [name, text] of Object.entries(modules)) {
      // A literal keeps its suffix, and so its type.
      modules[name] = String(text).replace(declarationOf(option), `$<before>${request[option]}$<after>`);
    }
  }
  const sizes = Object.fromEntries(capacities.map((option) => [option, request[option]]));
  return { plan: resized(plan, sizes), modules };
}

/**
 * Matches the line that declares an option's constant. The groups are what is before its literal, and after.
 * @param {string} option
 */
export function declarationOf(option) {
  const name = option.replace(/[A-Z]/g, "_$&").toUpperCase();
  return new RegExp(`^(?<before>const ${name}\\b[^=]*=).*?(?<after>[uif]?;)$`, "m");
}
