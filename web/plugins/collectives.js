// Lists the collectives that WGSL can call, for completion. It reads the reference and the WGSL
// header, both of which are generated from the catalogue.

import { readText } from "./checkout.js";

/** @typedef {{ name: string, signatures: string[], summary: string }} Collective */

/** The reference lists one name for each family. These are the words that can replace a word of that name. */
const SIBLINGS = [
  { word: "Add", others: ["Mul", "Min", "Max", "And", "Or", "Xor"] },
  { word: "ArgMax", others: ["ArgMin"] },
];
/** These families also have a form that ends in `Descending`. */
const ORDERED = /Rank|Sort(?!By)|Histogram/;
/** GLSL's and OpenCL's signatures start with a type, so only WGSL's match. */
const WGSL_SIGNATURE = /^((?:work|sub)group\w+)\(.*$/gm;

/**
 * @param {string} section The text under one heading of the reference.
 * @returns {Collective[]}
 */
function readSection(section) {
  const firstParagraph = section.split("\n\n")[1] ?? "";
  const summary = firstParagraph.replaceAll("`", "").replaceAll("\n", " ");
  const signatures = [...section.matchAll(WGSL_SIGNATURE)];
  const names = new Set(signatures.map(([, name]) => name));
  return [...names].map((name) => ({
    name,
    summary,
    signatures: signatures.filter(([, named]) => named === name).map(([signature]) => signature),
  }));
}

/**
 * @param {Collective} collective
 * @param {string} name
 * @param {string} difference
 * @returns {Collective}
 */
function renamed(collective, name, difference) {
  return {
    name,
    signatures: collective.signatures.map((signature) => signature.replace(collective.name, name)),
    summary: `As ${collective.name}, but ${difference}.`,
  };
}

/** @param {Collective} collective */
function withSiblings(collective) {
  const { name } = collective;
  const siblings = SIBLINGS.filter(({ word }) => name.includes(word)).flatMap(({ word, others }) =>
    others.map((other) => renamed(collective, name.replace(word, other), `with ${other} in place of ${word}`)),
  );
  const descending = ORDERED.test(name) ? [renamed(collective, `${name}Descending`, "in descending order")] : [];
  return [collective, ...siblings, ...descending];
}

/** The subgroup scans that WGSL lacks are only in the header, where each stub's name ends in its type. */
function subgroupScans() {
  const stubs = readText("include/spirv_group.wgsl").matchAll(/^fn (subgroup(?:In|Ex)clusive[A-Za-z]+)_/gm);
  const names = new Set([...stubs].map(([, name]) => name));
  return [...names].map((name) => ({
    name,
    signatures: [`${name}(x: T) -> T`],
    summary: "A scan over the subgroup's lanes.",
  }));
}

/** @returns {Collective[]} */
export function readCollectives() {
  const sections = readText("docs/reference.md").split(/^## /m).slice(1);
  return [...sections.flatMap(readSection).flatMap(withSiblings), ...subgroupScans()];
}
