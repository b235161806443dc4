// Serves the built site on this machine, and opens its pages in Chromium.
// NODE_PATH must have playwright-core, and SCREENSHOTS may name a folder for pictures.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { createRequire } from "node:module";
import { after } from "node:test";
import { preview } from "vite";

/** SwiftShader can take this long to compile a sort on a busy machine. */
const TIMEOUT_MS = 120_000;
const DESKTOP = 1280;
const PHONE = 375;
const FOR_COMPUTE = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"];
/** A canvas shows WebGPU's pictures only if the compositor is on Vulkan too, which slows every page. */
export const FOR_CANVAS = [
  ...FOR_COMPUTE,
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

const server = await preview({ preview: { host: "127.0.0.1", port: 0 } });
export const site = server.resolvedUrls.local[0];
const { chromium } = createRequire(import.meta.url)("playwright-core");
const executablePath = execSync("command -v chromium").toString().trim();
/** One browser for each set of flags, launched when a test first needs it. */
const browsers = new Map();
after(() => Promise.all([server, ...browsers.values()].map((closable) => closable.close())));

async function browserWith(args) {
  if (!browsers.has(args)) browsers.set(args, await chromium.launch({ executablePath, args }));
  return browsers.get(args);
}

/** Lets a test reach the page's devices, as `window.devices`. */
function keepDevices() {
  window.devices = [];
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    const device = await requestDevice.call(this, descriptor);
    window.devices.push(device);
    return device;
  };
}

/** Opens a page with no stored state. The test fails if it throws an error or asks another host for anything. */
export async function open(t, path, prepare, flags = FOR_COMPUTE) {
  const browser = await browserWith(flags);
  const page = await browser.newPage({ viewport: { width: DESKTOP, height: 800 } });
  page.setDefaultTimeout(Number(process.env.TIMEOUT_MS ?? TIMEOUT_MS));
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.route(
    (url) => !url.href.startsWith(site),
    (route) => {
      faults.push(route.request().url());
      return route.abort();
    },
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(keepDevices);
  await prepare?.(page);
  await page.goto(site + path);
  return page;
}

/** Waits until an element shows a text. If it never does, the error says what the page's notices showed. */
export async function shows(page, selector, text) {
  try {
    await page.locator(selector, { hasText: text }).first().waitFor();
  } catch {
    const notices = await page.locator("#status, .notice").allInnerTexts();
    assert.fail(`${selector} never showed ${text}. The page says: ${notices.join(" ")}`);
  }
}

/** Checks that the page needs no sideways scrolling at either width, and saves pictures if they are wanted. */
export async function fitsDesktopAndPhone(page, name) {
  for (const width of [PHONE, DESKTOP]) {
    await page.setViewportSize({ width, height: 800 });
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${name} is wider than ${width}`,
    );
  }
}

export function withoutWebGpu(page) {
  return page.addInitScript(() => delete Navigator.prototype.gpu);
}

export function withoutSubgroups(page) {
  return page.addInitScript(() => {
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = function (descriptor) {
      const requiredFeatures = descriptor.requiredFeatures.filter((name) => !name.includes("subgroup"));
      return requestDevice.call(this, { ...descriptor, requiredFeatures });
    };
  });
}
