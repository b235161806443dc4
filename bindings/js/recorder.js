// "spirv-group/recorder": follows a stored plan, with no WebAssembly.

export { Recorder } from "./src/recorder.js";
