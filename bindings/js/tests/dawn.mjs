// Gives Node the `navigator.gpu` that browsers and Deno have.
import { createRequire } from "node:module";

if (!globalThis.navigator?.gpu) {
  const dawn = createRequire(import.meta.url)("webgpu");
  Object.assign(globalThis, dawn.globals);
  globalThis.navigator ??= {};
  navigator.gpu = dawn.create([]);
}
