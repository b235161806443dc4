// Shows the linker's warnings, and how each call was linked, with links to the manual.

import { strategies } from "virtual:project";
import { byId, element, say, tableRow } from "../../shared/dom.js";
import { showCount } from "../../shared/text.js";

/** @import { Report } from "spirv-group" */

/**
 * Makes a link of each strategy that a plan names.
 * @param {string} plan
 */
function withLinks(plan) {
  const parts = plan.split(/([\w-]+)/).map((part) => {
    if (!strategies.includes(part)) return part;
    return element("a", { href: `manual/strategies.html#row-${part}`, target: "_blank" }, part);
  });
  return element("code", {}, ...parts);
}

/** @param {Report | null} report */
export function showPlan(report) {
  const warnings = (report?.warnings ?? []).map(({ message, help }) => `${message}\nhelp: ${help}`);
  say("warnings", [...warnings, ...(report?.notices ?? [])].join("\n\n"));
  const sites = report?.sites ?? [];
  const rows = sites.map(({ location, plan, barriers }) =>
    tableRow(location?.split(":")[1] ?? "", withLinks(plan), String(barriers)),
  );
  byId("plan").replaceChildren(...rows);
  byId("plan-table").hidden = rows.length === 0;
  const sizes = (report?.entry_points ?? []).map(
    ({ name, scratch_bytes }) => `${name} has ${showCount(scratch_bytes)} bytes of scratch.`,
  );
  byId("scratch").textContent = sizes.join(" ");
}
