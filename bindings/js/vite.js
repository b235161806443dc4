// A Vite plugin: importing a .wgsl file gives its linked text.

import { link, LinkError } from "./index.js";

/** @param {import("./index.d.ts").Options} options */
export default function spirvGroup(options = {}) {
  return {
    name: "spirv-group",
    /** @type {(source: string, id: string) => { code: string, map: null } | undefined} */
    transform(source, id) {
      if (!id.endsWith(".wgsl")) return undefined;
      try {
        return { code: `export default ${JSON.stringify(link(source, { ...options, name: id }).text)};`, map: null };
      } catch (error) {
        if (error instanceof LinkError && error.help) error.message += `\nhelp: ${error.help}`;
        throw error;
      }
    },
  };
}
