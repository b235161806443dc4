// Shows the fields in which the visitor sets the inputs.

import { byId, element } from "../../shared/dom.js";

/** @import { Field, FieldGroup } from "../run/inputs.js" */

/** What the form was last built from, apart from the values and the details. */
let builtFrom = "";

/** @param {Field} field */
function createField({ key, label, caption = label, choices }) {
  const control = choices
    ? element("select", { name: key }, ...choices.map((choice) => new Option(choice)))
    : element("input", { name: key, spellcheck: false, autocomplete: "off", autocapitalize: "off" });
  const heading = element("span", {}, `${caption} `, element("small", {}));
  return element("label", { className: key.startsWith("values:") ? "wide" : "" }, heading, control);
}

/** @param {FieldGroup} group */
function createGroup({ title, detail, fields }) {
  const legend = element("legend", {}, `${title} `, element("small", {}, detail));
  return element("fieldset", {}, legend, ...fields.map(createField));
}

/** @param {string} key */
function controlNamed(key) {
  return /** @type {HTMLInputElement | null} */ (byId("inputs", HTMLFormElement).elements.namedItem(key));
}

/**
 * The controls are kept for as long as the same fields are wanted, so that typing is not interrupted.
 * @param {FieldGroup[]} groups
 */
export function showFields(groups) {
  const form = byId("inputs", HTMLFormElement);
  const structure = JSON.stringify(
    groups.map(({ detail, fields }) => [detail, fields.map(({ key, choices }) => [key, choices])]),
  );
  if (structure !== builtFrom) {
    const focused = document.activeElement?.getAttribute("name");
    form.replaceChildren(...groups.map(createGroup));
    builtFrom = structure;
    if (focused) controlNamed(focused)?.focus();
  }
  for (const { key, value, detail } of groups.flatMap(({ fields }) => fields)) {
    const control = controlNamed(key);
    if (!control) continue;
    if (control.value !== value) control.value = value;
    control.ariaInvalid = null;
    control.parentElement?.querySelector("small")?.replaceChildren(detail);
  }
}

/** @param {string} key */
export function markInvalid(key) {
  const control = controlNamed(key);
  if (control) control.ariaInvalid = "true";
}
