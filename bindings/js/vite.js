// A Vite plugin: importing a .wgsl file gives its linked text.

/** @param {import("./index.d.ts").Options} options */
export default function spirvGroup(options = {}) {
  return {
    name: "spirv-group",
    /** @type {(source: string, id: string) => Promise<{ code: string, map: null } | undefined>} */
    async transform(source, id) {
      if (!id.endsWith(".wgsl")) return undefined;
      // Vite may `require` its configuration, which a module with a top-level await would fail.
      const { link, LinkError } = await import("./index.js");
      try {
        return { code: `export default ${JSON.stringify(link(source, { ...options, name: id }).text)};`, map: null };
      } catch (error) {
        if (error instanceof LinkError && error.help) error.message += `\nhelp: ${error.help}`;
        throw error;
      }
    },
  };
}
