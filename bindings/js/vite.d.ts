import type { Options } from "./index.js";

/**
 * Importing a `.wgsl` file gives its linked text. With a query such as
 * `?plan=compact&type=u32&maxCount=1000` it gives a `Program` that has the file as its source.
 */
export default function spirvGroup(options?: Options): {
  name: string;
  transform(source: string, id: string): Promise<{ code: string; map: null } | undefined>;
};
