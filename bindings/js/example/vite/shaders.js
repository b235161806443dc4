export { default as offsets } from "./offsets.wgsl";
export { default as keepOdd } from "./odd.wgsl?plan=compact&type=u32&maxCount=1000";
