// Shows a run's counts, its failures, and why any cases were skipped or not run.

import { byId, element, tableRow } from "../../shared/dom.js";
import { showCount } from "../../shared/text.js";
import { omissions, tally } from "../results.js";

/** @import { Case } from "../results.js" */

/** The page lists this many failures. The saved file has them all. */
const FAILURES_SHOWN = 50;

/** @type {[string, (found: Case) => boolean][]} */
const ROWS = [
  ["Workgroup collectives", ({ phase, id }) => phase === "check-collectives" && id.startsWith("workgroup")],
  ["Subgroup collectives", ({ phase, id }) => phase === "check-collectives" && !id.startsWith("workgroup")],
  ["Whole buffers", ({ phase }) => phase === "check-algorithms"],
  ["Timed kernels", ({ phase }) => phase.startsWith("time")],
];

/** @param {Case[]} cases */
export function describeTally(cases) {
  const { passed, failed, skipped, not_run } = tally(cases);
  const rest = not_run > 0 ? `, ${showCount(not_run)} not run` : "";
  return `${showCount(passed)} passed, ${showCount(failed)} failed, ${showCount(skipped)} skipped${rest}.`;
}

/** @param {Case[]} cases */
function showCounts(cases) {
  const rows = ROWS.filter(([, belongs]) => cases.some(belongs)).map(([title, belongs]) => {
    const { passed, failed, skipped, not_run } = tally(cases.filter(belongs));
    const failures = element("span", { className: failed > 0 ? "bad" : "" }, showCount(failed));
    return tableRow(title, showCount(passed), failures, showCount(skipped), showCount(not_run));
  });
  byId("counts").replaceChildren(...rows);
}

/** @param {Case[]} cases */
function showFailures(cases) {
  const failures = cases.filter(({ status }) => status === "failed");
  const items = failures
    .slice(0, FAILURES_SHOWN)
    .map(({ id, reason }) => element("li", {}, element("code", {}, id), `: ${reason}`));
  const unlisted = failures.length - items.length;
  if (unlisted > 0) items.push(element("li", {}, `The saved results have ${showCount(unlisted)} more.`));
  byId("failures").replaceChildren(...items);
}

/** @param {Case[]} cases */
function showOmissions(cases) {
  byId("omissions").replaceChildren(...omissions(cases).map((line) => element("li", {}, line)));
}

/** @param {Case[]} cases */
export function showSummary(cases) {
  byId("summary").hidden = cases.length === 0;
  showCounts(cases);
  showFailures(cases);
  showOmissions(cases);
}
