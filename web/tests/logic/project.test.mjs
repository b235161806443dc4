// What the site takes from the rest of the repository. Run this in web/, after a build.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { link } from "spirv-group";
import { readCollectives } from "../../plugins/collectives.js";

function isKnown(name) {
  try {
    link(`@compute @workgroup_size(4) fn main() { _ = ${name}(); }`);
  } catch (error) {
    // The linker refuses a collective that has no arguments, in other words than an unknown name.
    return !/nothing is named/.test(error.message);
  }
  return false;
}

test("completion offers each kind of name, and only names that the linker knows", () => {
  const names = readCollectives().map(({ name }) => name);
  const wanted = [
    "workgroupAdd",
    "workgroupRowInclusiveXor",
    "workgroupArgMin",
    "workgroupSortDescending",
    "workgroupReduce",
    "subgroupInclusiveMin",
  ];
  assert.deepEqual(
    wanted.filter((name) => !names.includes(name)),
    [],
  );
  assert.deepEqual(
    names.filter((name) => !isKnown(name)),
    [],
  );
  assert.ok(!isKnown("workgroupExlusiveAdd"));
});

test("every link between the site's pages reaches a file", () => {
  const files = readdirSync("dist", { recursive: true });
  const targets = files
    .filter((file) => file.endsWith(".html"))
    .flatMap((page) => {
      const links = readFileSync(`dist/${page}`, "utf8").matchAll(/ href="([^"#:]+)[#"]/g);
      return [...links].map(([, href]) => join(dirname(page), href));
    });
  assert.ok(targets.includes("manual/tutorial.html"));
  assert.deepEqual(
    targets.filter((target) => !files.includes(target)),
    [],
  );
});
