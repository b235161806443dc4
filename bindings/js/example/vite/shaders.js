export { default as offsets } from "./offsets.wgsl";
