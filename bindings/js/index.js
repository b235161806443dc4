// "spirv-group" for Node, Deno and pages with no bundler, which load the linker from its file.
// Bundlers do not all copy such a file, so they get generated/bundled.js, which embeds it.

import { setLoader } from "./src/wasm.js";

export * from "./src/linker.js";

const url = new URL("spirv_group.wasm", import.meta.url);
const bytes = url.protocol === "file:" ? await (await import("node:fs/promises")).readFile(url) : await (await fetch(url)).arrayBuffer();
const { module, instance } = await WebAssembly.instantiate(bytes);

const spares = [instance];
setLoader(() => spares.pop() ?? new WebAssembly.Instance(module));
