// A Vite plugin. Importing a .wgsl file gives its linked text. With a query such as
// `?plan=compact&type=u32&maxCount=1000` the file is a plan's source, and the import gives the program.

import { splitPlanFlags } from "./src/request.js";

/** @import { Options } from "./index.d.ts" */

/** @param {Options} options */
export default function spirvGroup(options = {}) {
  return {
    name: "spirv-group",
    /** @type {(source: string, id: string) => Promise<{ code: string, map: null } | undefined>} */
    async transform(source, id) {
      const [name, query = ""] = id.split("?");
      // Vite's development server adds `import` and `t` to a query.
      const { plan: algorithm, import: _import, t: _time, ...fields } = Object.fromEntries(new URLSearchParams(query));
      // Other queries, such as `?raw`, are Vite's own.
      if (!name.endsWith(".wgsl") || (!algorithm && Object.keys(fields).length > 0)) return undefined;

      // Vite may `require` its configuration, which a module with a top-level await would fail.
      const { link, LinkError, plan } = await import("./index.js");
      try {
        if (!algorithm) return exporting(link(source, { ...options, name }).text);
        // A name with no value is a switch.
        const flags = Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, value || true]));
        const split = splitPlanFlags({ ...flags, algorithm });
        return exporting(plan({ ...split.request, source }, { ...options, ...split.options }));
      } catch (error) {
        if (error instanceof LinkError && error.help) error.message += `\nhelp: ${error.help}`;
        throw error;
      }
    },
  };
}

/** @param {unknown} value */
const exporting = (value) => ({ code: `export default ${JSON.stringify(value)};`, map: null });
