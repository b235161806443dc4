// Opens the visitor's GPU, and opens it again after it is lost.

/** These limits are raised to the adapter's, so that any shader which can run here does. */
const RAISED_LIMITS = /** @type {const} */ ([
  "maxBindGroups",
  "maxBufferSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupSizeZ",
  "maxComputeWorkgroupStorageSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxStorageTexturesPerShaderStage",
]);

/** @type {Promise<GPUDevice> | null} */
let current = null;
/** @type {WeakMap<GPUDevice, string>} */
const losses = new WeakMap();

async function openDevice() {
  if (!navigator.gpu) throw new Error("Running needs WebGPU, which this browser lacks, or offers only over HTTPS.");
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("Running needs a WebGPU device, and this browser found none.");
  const device = await adapter.requestDevice({
    requiredFeatures: /** @type {GPUFeatureName[]} */ ([...adapter.features]),
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
  });
  device.lost.then(({ message }) => {
    // A discarded device may already have a successor.
    if (!losses.has(device)) current = null;
    losses.set(device, message || "the browser gave no reason");
  });
  return device;
}

/** Gives a device that has not been lost, or throws an error that says why there is none. */
export function currentDevice() {
  current ??= openDevice().catch((error) => {
    current = null;
    throw error;
  });
  return current;
}

/**
 * Destroys a device, so that `currentDevice` opens another.
 * @param {GPUDevice} device
 */
export function discardDevice(device) {
  if (!losses.has(device)) current = null;
  losses.set(device, "the page discarded it");
  device.destroy();
}

/**
 * Says why a device was lost, or gives null if it still works.
 * @param {GPUDevice} device
 */
export async function lossOf(device) {
  // A call can fail before `device.lost` resolves. A round trip to the GPU lets the news arrive.
  await device.queue.onSubmittedWorkDone().catch(() => {});
  await new Promise((resolve) => setTimeout(resolve));
  return losses.get(device) ?? null;
}

/** @param {GPUDevice} device */
export function adapterName({ adapterInfo }) {
  const { vendor, architecture, description } = adapterInfo;
  return description || `${vendor} ${architecture}`.trim() || "an adapter that the browser does not name";
}

/**
 * Whether the device is a program on the CPU. Not every browser marks those as fallback adapters.
 * @param {GPUDevice} device
 */
export function isCpu({ adapterInfo }) {
  const names = `${adapterInfo.architecture} ${adapterInfo.description}`;
  return adapterInfo.isFallbackAdapter || /swiftshader|llvmpipe|lavapipe|basic render|\bwarp\b/i.test(names);
}
