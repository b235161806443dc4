// Shows what each series holds after a run: a plot, and its elements a page at a time.

import { byId, element } from "../../shared/dom.js";
import { showCount } from "../../shared/text.js";
import { elementCount, offsetOf, showIndices, showType } from "../shader/series.js";
import { plot } from "./plot.js";

/** @import { Values } from "../run/run.js" */

const PAGE_ELEMENTS = 32;
const COMPONENT_NAMES = "xyzw";

/**
 * @param {Values} values
 * @param {number} position
 */
function scalarAt({ series, view }, position) {
  return series.scalar.read(view, offsetOf(series, position));
}

/**
 * @param {Values} values
 * @param {number} index
 */
function createCell(values, index) {
  const { series, written } = values;
  const components = Array.from({ length: series.components }, (_, component) => {
    const position = index * series.components + component;
    const marks = written?.[position] === 0 ? { className: "unwritten", title: "not written" } : {};
    return element("data", marks, series.scalar.show(scalarAt(values, position)));
  });
  return element("li", {}, element("small", {}, showIndices(series, index)), ...components);
}

/** @param {Values} values */
function createPages(values) {
  const count = elementCount(values.series);
  const cells = element("ol", { className: "cells" });
  const first = element("input", { type: "number", min: "0", max: String(count - 1), value: "0" });
  const previous = element("button", {}, "Previous");
  const next = element("button", {}, "Next");
  /** @param {number} wanted */
  function showFrom(wanted) {
    const start = Math.max(0, Math.min(Math.floor(wanted) || 0, count - 1));
    const length = Math.min(PAGE_ELEMENTS, count - start);
    cells.replaceChildren(...Array.from({ length }, (_, place) => createCell(values, start + place)));
    const longest = Math.max(
      ...[...cells.querySelectorAll("data, small")].map(({ textContent }) => textContent.length),
    );
    cells.style.setProperty("--characters", String(longest));
    first.value = String(start);
    previous.disabled = start === 0;
    next.disabled = start + length === count;
  }
  first.addEventListener("change", () => showFrom(first.valueAsNumber));
  previous.addEventListener("click", () => showFrom(first.valueAsNumber - PAGE_ELEMENTS));
  next.addEventListener("click", () => showFrom(first.valueAsNumber + PAGE_ELEMENTS));
  showFrom(0);
  const pager = element(
    "p",
    { className: "controls pager" },
    previous,
    next,
    element("label", {}, "From element ", first),
  );
  return count > PAGE_ELEMENTS ? [cells, pager] : [cells];
}

/**
 * Plots each component, up to the last element that was written.
 * @param {Values} values
 */
function createPlots(values) {
  const { series, written } = values;
  const count = written ? Math.ceil((written.lastIndexOf(1) + 1) / series.components) : elementCount(series);
  if (count < 2) return [];
  return Array.from({ length: series.components }, (_, component) => {
    const subject = series.components === 1 ? "values" : COMPONENT_NAMES[component];
    /** @param {number} index */
    const valueAt = (index) => {
      const position = index * series.components + component;
      return written?.[position] === 0 ? NaN : scalarAt(values, position);
    };
    return plot(`Elements 0 to ${showCount(count - 1)}, with ${subject}`, count, valueAt, series.scalar.show);
  });
}

/** @param {Values} values */
function describeWrites({ series, written }) {
  if (!written) return "input";
  if (!written.includes(1)) return "not written";
  if (!written.includes(0)) return "written";
  let elements = 0;
  for (let start = 0; start < written.length; start += series.components) {
    let isWritten = 0;
    for (let component = 0; component < series.components; component++) isWritten |= written[start + component];
    elements += isWritten;
  }
  return `${showCount(elements)} written`;
}

/** @param {Values} values */
function createSeries(values) {
  const { series, written } = values;
  const summary = element(
    "summary",
    {},
    `${series.path} `,
    element("small", {}, `${showType(series)}, ${describeWrites(values)}`),
  );
  const details = element(
    "details",
    { open: written !== null },
    summary,
    ...createPlots(values),
    ...createPages(values),
  );
  details.dataset.path = series.path;
  return details;
}

/**
 * The outputs come first, and the inputs follow, folded away.
 * @param {Values[]} all
 */
export function showValues(all) {
  const outputs = all.filter(({ written }) => written);
  const inputs = all.filter(({ written }) => !written);
  byId("values").replaceChildren(...[...outputs, ...inputs].map(createSeries));
  byId("legend").hidden = !outputs.some(({ written }) => written?.includes(0));
}
