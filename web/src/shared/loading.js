// Starts a page whose code needs the linker's WebAssembly.

import { byId, say } from "./dom.js";
import { messageOf } from "./text.js";

/**
 * Each page's HTML says that the linker is loading. This removes that notice once the page has
 * started, or replaces it with the reason that the page could not start.
 * @param {Promise<{ start(): void }>} page A dynamic import of the page's code.
 */
export async function startWhenLoaded(page) {
  try {
    const [{ link }, { start }] = await Promise.all([import("spirv-group"), page]);
    // The first call compiles the WebAssembly, which a browser's settings may forbid.
    link("");
    start();
    say("loading", "");
    document.querySelector("main")?.removeAttribute("inert");
  } catch (error) {
    byId("loading").className = "notice error";
    say("loading", `The linker could not be loaded. Reload the page to try again. (${messageOf(error)})`);
  }
}
