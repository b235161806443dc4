// Draws transparent sprites from back to front, in an order that is sorted on the GPU.
import { Sort } from "spirv-group/sort";
import { Fn, instancedArray, instanceIndex, uniform, vec4 } from "three/tsl";
import * as THREE from "three/webgpu";

export async function createSortedSprites(renderer, camera, positionData, colourData) {
  const count = positionData.length / 4;
  const positions = instancedArray(positionData, "vec4");
  const colours = instancedArray(colourData, "vec4");
  const depths = instancedArray(count, "float");
  const order = instancedArray(count, "uint");

  // In view space the farthest sprite has the least Z, so an ascending sort puts it first.
  const view = uniform(camera.matrixWorldInverse);
  const writeDepths = Fn(() => {
    const position = vec4(positions.element(instanceIndex).xyz, 1);
    depths.element(instanceIndex).assign(view.mul(position).z);
    order.element(instanceIndex).assign(instanceIndex);
  })().compute(count);

  const sprite = order.element(instanceIndex);
  const material = new THREE.SpriteNodeMaterial({ transparent: true, depthWrite: false });
  material.positionNode = positions.element(sprite).xyz;
  material.colorNode = colours.element(sprite).toVarying();
  const sprites = new THREE.Sprite(material);
  sprites.count = count;
  sprites.frustumCulled = false;

  await renderer.init();
  const { device } = renderer.backend;
  const sort = await Sort.create(device, { keys: "f32", values: "u32", maxCount: count });
  // three.js makes an array's GPUBuffer when a shader first uses the array.
  const bufferOf = (array) => renderer.backend.get(array.value).buffer;

  // Call this before each render. The queue runs the three submissions in order.
  function update() {
    camera.updateMatrixWorld();
    renderer.compute(writeDepths);
    const encoder = device.createCommandEncoder();
    sort.encode(encoder, { keys: bufferOf(depths), values: bufferOf(order), count });
    device.queue.submit([encoder.finish()]);
  }
  return { sprites, update };
}
