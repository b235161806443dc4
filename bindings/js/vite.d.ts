import type { Options } from "./index.js";

/** Importing a `.wgsl` file gives its linked text. */
export default function spirvGroup(options?: Options): {
  name: string;
  transform(source: string, id: string): Promise<{ code: string; map: null } | undefined>;
};
