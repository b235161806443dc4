// "spirv-group" for Node and for pages with no bundler, which load the linker from its file. Bundlers do
// not all copy such a file, and Deno needs permission to read it, so they get generated/bundled.js, which embeds it.

import { setLoader } from "./src/wasm.js";

export * from "./src/linker.js";

const url = new URL("spirv_group.wasm", import.meta.url);
const bytes = url.protocol === "file:" ? await (await import("node:fs/promises")).readFile(url) : await (await fetch(url)).arrayBuffer();
const { module, instance } = await WebAssembly.instantiate(bytes);

const spares = [instance];
setLoader(() => spares.pop() ?? new WebAssembly.Instance(module));
