// Prints each WGSL file that Dawn refuses, with the first reason, on one line.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const gpu = createRequire(import.meta.url)("webgpu").create([]);
const adapter = await gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["subgroups", "shader-f16"] });
for (const path of process.argv.slice(2)) {
  device.pushErrorScope("validation");
  device.createShaderModule({ code: readFileSync(path, "utf8") });
  const error = await device.popErrorScope();
  if (error) console.log(`${path}: ${error.message.split("\n").slice(0, 2).join(" ")}`);
}
process.exit();
