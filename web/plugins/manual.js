// A Vite plugin that renders the README and `docs/` into the site, so that links to the manual
// need no other host and match the linker that the site was built with.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";
import { filesUnder, readText } from "./checkout.js";
import { HEAD, header } from "./frame.js";

/** The name of each page in the site, by its path in the repository. */
function listPages() {
  const pages = new Map([["README.md", "index.html"]]);
  for (const path of filesUnder("docs", ".md")) pages.set(`docs/${path}`, path.replace(/md$/, "html"));
  return pages;
}

/**
 * @param {string} path
 * @param {Map<string, string>} pages
 */
function render(path, pages) {
  const depth = (pages.get(path) ?? "").split("/").length - 1;
  const toManual = "../".repeat(depth);
  const markdown = new Marked(gfmHeadingId(), {
    renderer: {
      link({ href, tokens }) {
        if (/^(#|https?:)/.test(href)) return false;
        const [file, anchor] = href.split("#");
        const page = pages.get(posix.join(posix.dirname(path), file));
        const text = this.parser.parseInline(tokens);
        // The repository's other files are not in the site, so a link to one becomes plain text.
        return page ? `<a href="${toManual}${page}${anchor ? `#${anchor}` : ""}">${text}</a>` : text;
      },
    },
  });
  const text = readText(path);
  const title = text.match(/^# (.*)/m)?.[1] ?? path;
  // A row that starts with a name gets an anchor, which is how a plan links to its strategies.
  const body = markdown
    .parse(text, { async: false })
    .replace(/<tr>(?=\s*<td><code>([\w-]+)<\/code><\/td>)/g, '<tr id="row-$1">');
  return `<!doctype html>
<html lang="en">
${HEAD}
<title>${title}</title>
<link rel="stylesheet" href="${toManual}style.css">
${header("manual/index.html", `${toManual}../`)}
<main class="manual">${body}</main>
</html>
`;
}

/** @returns {import("vite").Plugin} */
export function manual() {
  return {
    name: "manual",
    generateBundle() {
      const pages = listPages();
      for (const [path, name] of pages)
        this.emitFile({ type: "asset", fileName: `manual/${name}`, source: render(path, pages) });
      const sheets = ["site", "manual"].map((name) => readFileSync(`src/styles/${name}.css`, "utf8"));
      this.emitFile({ type: "asset", fileName: "manual/style.css", source: sheets.join("\n") });
    },
  };
}
