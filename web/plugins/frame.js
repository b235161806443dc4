// The head and the header that every page of the site shares.

const POLICY =
  "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:";
const PAGES = [
  { path: "index.html", title: "Playground" },
  { path: "demo.html", title: "Demo" },
  { path: "test.html", title: "Test this GPU" },
  { path: "manual/index.html", title: "Manual" },
];

export const HEAD = `<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<link rel="icon" href="data:,">`;

/**
 * @param {string} current The path of the page that is marked as the current one.
 * @param {string} root The way from that page to the site's root.
 */
export function header(current, root) {
  const links = PAGES.map(({ path, title }) => {
    const mark = path === current ? ' aria-current="page"' : "";
    return `<a href="${root}${path}"${mark}>${title}</a>`;
  });
  return `<header><strong>spirv-group</strong><nav>${links.join("")}</nav></header>`;
}

/**
 * A Vite plugin that puts the two where a page has `<!-- head -->` and `<!-- header -->`.
 * @returns {import("vite").Plugin}
 */
export function frame() {
  return {
    name: "frame",
    transformIndexHtml: (html, { path }) =>
      html.replace("<!-- head -->", HEAD).replace("<!-- header -->", header(path.slice(1), "")),
  };
}
