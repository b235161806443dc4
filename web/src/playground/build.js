// Turns a draft into everything that the page shows before a run: the linked text and the inputs.

import { link } from "spirv-group";
import { FieldError, Inputs } from "./run/inputs.js";
import { computeEntryPoints, outline } from "./shader/outline.js";
import { reflect } from "./shader/reflect.js";
import { targetOptions, TARGETS } from "./targets.js";

/**
 * @import { Linked, Options } from "spirv-group"
 * @import { Draft } from "./draft.js"
 * @import { Field, FieldGroup, Settings } from "./run/inputs.js"
 * @import { Declaration } from "./shader/outline.js"
 * @import { Overrides } from "./shader/reflect.js"
 *
 * @typedef {Field & { hasDefault: boolean }} OverrideField
 *
 * @typedef {object} Build
 * @property {Options} target
 * @property {Linked | Error} linked
 * @property {Inputs | Error} inputs
 * @property {FieldGroup[]} fieldGroups
 */

/**
 * @template T
 * @param {() => T} work
 * @returns {T | Error}
 */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

/**
 * A field that is left empty keeps the override's default.
 * @param {Declaration} override
 * @param {Settings} settings
 * @returns {OverrideField}
 */
function overrideField({ name, rest }, settings) {
  const standard = rest.match(/=(.*);/s)?.[1].trim();
  const key = `override:${name}`;
  const required = /\bbool\b/.test(rest) ? "true" : "1";
  const detail = standard ? `override, by default ${standard}` : "override";
  const hasDefault = standard !== undefined;
  return { key, label: name, detail, hasDefault, value: settings[key] ?? (hasDefault ? "" : required) };
}

/**
 * @param {OverrideField[]} fields
 * @returns {Overrides}
 */
function readOverrides(fields) {
  const missing = fields.find(({ value, hasDefault }) => value.trim() === "" && !hasDefault);
  if (missing) throw new FieldError(missing, "Give a value, because this override has no default.");
  const given = fields.filter(({ value }) => value.trim() !== "");
  const values = given.map((field) => {
    const text = field.value.trim();
    if (text === "true" || text === "false") return [field.label, text === "true"];
    if (!Number.isFinite(Number(text))) throw new FieldError(field, "Give a number, true or false.");
    return [field.label, Number(text)];
  });
  return Object.fromEntries(values);
}

/**
 * @param {Draft} draft
 * @param {GPUDevice | null} device
 * @returns {Build}
 */
export function build({ source: typed, target: targetName, language, settings }, device) {
  // Text that is pasted from a file may start with a byte order mark, which browsers refuse in WGSL.
  const source = typed.replace(/^\uFEFF/, "");
  const declarations = outline(source);
  const entryPoints = computeEntryPoints(declarations);
  const entryPoint = entryPoints.find(({ name }) => name === settings.entry) ?? entryPoints[0];
  const overrides = declarations.filter(({ keyword }) => keyword === "override");
  const overrideFields = overrides.map((override) => overrideField(override, settings));

  const linked = attempt(() => {
    if (source === "") throw new Error("The editor is empty. Write a shader, or choose an example.");
    const override = readOverrides(overrideFields);
    return link(source, { ...targetOptions(targetName, device), override, emit: language, name: "shader" });
  });
  const inputs = attempt(() => {
    if (!entryPoint) throw new Error("There is nothing to run, because the shader has no @compute entry point.");
    return new Inputs(reflect(declarations, entryPoint, readOverrides(overrideFields)), settings);
  });

  const choices = entryPoints.map(({ name }) => name);
  const entryFields =
    choices.length > 1 ? [{ key: "entry", label: "Entry point", detail: "", value: entryPoint.name, choices }] : [];
  const pipeline = { title: "Pipeline", detail: "", fields: [...entryFields, ...overrideFields] };
  const fieldGroups = [pipeline, ...(inputs instanceof Error ? [] : inputs.fieldGroups())];
  return {
    target: TARGETS.get(targetName) ?? {},
    linked,
    inputs,
    fieldGroups: fieldGroups.filter(({ fields }) => fields.length > 0),
  };
}
