// Uses the three.js recipe on a shuffled line of opaque sprites, and logs the colour that is seen from
// each end. The sprite nearest the front is red, the one at the back blue, and the rest are green.
import * as THREE from "three/webgpu";
import { createSortedSprites } from "./sorted-sprites.js";

const COUNT = 3001;

async function main() {
  const positions = new Float32Array(4 * COUNT);
  const colours = new Float32Array(4 * COUNT);
  for (let i = 0; i < COUNT; i++) {
    const place = (i * 7919 + 1234) % COUNT;
    positions[4 * i + 2] = place / COUNT - 0.5;
    const channel = { 0: 2, [COUNT - 1]: 0 }[place] ?? 1;
    colours[4 * i + channel] = 1;
    colours[4 * i + 3] = 1;
  }
  const renderer = new THREE.WebGPURenderer();
  const camera = new THREE.PerspectiveCamera(10);
  const { sprites, update } = await createSortedSprites(renderer, camera, positions, colours);
  const scene = new THREE.Scene().add(sprites);
  const target = new THREE.RenderTarget(1, 1);
  renderer.setRenderTarget(target);

  async function colourFrom(z) {
    camera.position.z = z;
    camera.lookAt(0, 0, 0);
    update();
    renderer.render(scene, camera);
    return (await renderer.readRenderTargetPixelsAsync(target, 0, 0, 1, 1)).slice(0, 3);
  }
  console.log(`from the front: ${await colourFrom(2)}; from behind: ${await colourFrom(-2)}`);
}

main();
