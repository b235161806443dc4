// Draws a small bar plot of some values.

import { element } from "../../shared/dom.js";

const SVG = "http://www.w3.org/2000/svg";
/** Longer inputs put several values in each bar, which then covers the range of them all. */
const MOST_BARS = 256;
const HEIGHT = 100;
/** The part of its column that a bar fills. */
const BAR_WIDTH = 0.8;
/** A bar for zero keeps this height, so that it differs from a gap. */
const LEAST_HEIGHT = 1.5;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svgElement(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/**
 * @param {string} label
 * @param {number} count
 * @param {(index: number) => number} valueAt A value that is not finite leaves a gap.
 * @param {(value: number) => string} show
 */
export function plot(label, count, valueAt, show) {
  const bars = Array.from({ length: Math.min(count, MOST_BARS) }, () => ({ least: Infinity, most: -Infinity }));
  for (let index = 0; index < count; index++) {
    const value = valueAt(index);
    if (!Number.isFinite(value)) continue;
    const bar = bars[Math.floor((index * bars.length) / count)];
    bar.least = Math.min(bar.least, value);
    bar.most = Math.max(bar.most, value);
  }
  const least = Math.min(...bars.map((bar) => bar.least));
  const most = Math.max(...bars.map((bar) => bar.most));
  if (least > most) return "";

  // Every bar starts at zero.
  const top = Math.max(most, 0);
  const range = top - Math.min(least, 0) || 1;
  const scale = (HEIGHT - LEAST_HEIGHT) / range;
  const outlines = bars.map((bar, column) => {
    if (bar.least > bar.most) return "";
    const barTop = Math.max(bar.most, 0);
    const height = (barTop - Math.min(bar.least, 0)) * scale + LEAST_HEIGHT;
    return `M${column} ${(top - barTop) * scale}h${BAR_WIDTH}v${height}h${-BAR_WIDTH}z`;
  });
  const picture = svgElement("svg", {
    viewBox: `0 0 ${bars.length} ${HEIGHT}`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  picture.append(svgElement("path", { d: outlines.join("") }));
  const caption = element("figcaption", {}, `${label} from ${show(least)} to ${show(most)}`);
  return element("figure", { className: "plot" }, picture, caption);
}
