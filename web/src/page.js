// Text goes into the page only as text.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, ...children: (string | Node)[]) => HTMLElement} */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {(...cells: (string | Node)[]) => HTMLElement} */
export const row = (...cells) => element("tr", ...cells.map((cell) => element("td", cell)));

/** @type {(error: unknown) => string} */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
