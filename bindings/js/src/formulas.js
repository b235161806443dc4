// Works out a plan's sizes again for other capacities, with no planner.

import { camelCase, isWholeNumber, quote } from "./errors.js";

/** @import { Formula, Plan } from "../recorder.d.ts" */

/** @type {Record<string, (left: number, right: number) => number>} */
const OPERATIONS = {
  add: (left, right) => left + right,
  mul: (left, right) => left * right,
  div_ceil: (left, right) => Math.ceil(left / Math.max(right, 1)),
  min: Math.min,
  max: Math.max,
};

/**
 * @param {Formula} formula
 * @param {Record<string, { value: number }>} capacities
 * @returns {number}
 */
export function evaluate(formula, capacities) {
  if (typeof formula === "number") return formula;
  if (typeof formula === "string") return capacities[formula].value;
  const [[operation, [left, right]]] = Object.entries(formula);
  return OPERATIONS[operation](evaluate(left, capacities), evaluate(right, capacities));
}

/**
 * Pairs each change with the plan's capacity, and refuses one that has none.
 * @param {Plan} plan
 * @param {Record<string, number | undefined>} changes
 */
export function checkChanges({ capacities = {} }, changes) {
  if (!changes || typeof changes !== "object") throw new TypeError("`resize` takes an object, such as { maxCount }");
  const checked = [];
  for (const [given, value] of Object.entries(changes)) {
    if (value === undefined) continue;
    const option = camelCase(given);
    const name = Object.keys(capacities).find((name) => camelCase(name) === option);
    if (!name) throw new RangeError(`the plan has no capacity \`${option}\` that can change`);
    if (!isWholeNumber(value)) throw new RangeError(`\`${option}\` must be a whole number, not ${quote(value)}`);
    checked.push({ option, value, capacity: capacities[name] });
  }
  return checked;
}

/**
 * A copy of the plan with some capacities changed.
 * @param {Plan} original
 * @param {Record<string, number | undefined>} changes By their JavaScript names.
 * @returns {Plan}
 */
export function resized(original, changes) {
  const plan = structuredClone(original);
  const capacities = plan.capacities ?? {};
  for (const { option, value, capacity } of checkChanges(plan, changes)) {
    const { most } = capacity;
    if (value > most) throw new RangeError(`\`${option}\` is ${value}, past this plan's limit of ${most}`);
    capacity.value = value;
  }

  plan.max_count = capacities.max_count?.value ?? plan.max_count;
  for (const buffer of plan.buffers) {
    if (buffer.bytes_formula) buffer.bytes = evaluate(buffer.bytes_formula, capacities);
    if (buffer.initial_formulas) buffer.initial = buffer.initial_formulas.map((word) => evaluate(word, capacities));
  }
  for (const { workgroups, workgroups_formula } of plan.steps) {
    if (workgroups && workgroups_formula) workgroups[0] = evaluate(workgroups_formula, capacities);
  }
  return plan;
}
