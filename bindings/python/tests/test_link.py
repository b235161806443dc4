"""The installed package against the Rust command, which SPIRV_GROUP names."""

import json
import os
import pickle
import subprocess
import sys
import unittest
from pathlib import Path

import spirv_group

ROOT = Path(__file__).resolve().parents[3]
PROFILE = ROOT / "tests/stored/swiftshader-profile.json"


def command(*arguments, program=os.environ["SPIRV_GROUP"]):
    return subprocess.check_output([program, *map(str, arguments)])


class Link(unittest.TestCase):
    def test_same_bytes_as_the_command(self):
        for path, keywords, flags in [
            ("examples/sum.spvasm", {"subgroup_size": 32}, ["--subgroup-size", 32]),
            ("examples/sum.spvasm", {"subgroup_ops": []}, ["--subgroup-ops", "none"]),
            ("examples/compact.wgsl", {"emit": "msl"}, ["--emit", "msl"]),
            ("tests/corpus/spv/glsl.lines.spv", {"specialize": {0: 64}}, ["--specialize", "0=64"]),
            (
                "examples/compact.wgsl",
                {"subgroup_ops": ["vote", "shuffle"], "device_profile": PROFILE},
                ["--subgroup-ops", "vote,shuffle", "--device-profile", PROFILE],
            ),
        ]:
            source = ROOT / path
            linked = spirv_group.link(source.read_bytes(), name=str(source), **keywords)
            output = linked.text.encode() if linked.text else linked.spirv
            self.assertEqual(output, command("link", source, "-o", "-", *flags))
            report = command("link", source, "-o", os.devnull, "--report", "-", *flags)
            self.assertEqual(linked.report, json.loads(report))

    def test_an_error_has_fields(self):
        source = "\n@fragment fn main() -> @location(0) f32 { return workgroupAdd(1f); }"
        with self.assertRaises(spirv_group.LinkError) as caught:
            spirv_group.link(source, name="a.wgsl")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(error.place, spirv_group.Place("main", "a.wgsl", 2))
        self.assertIn("fragment entry point", error.cause)
        self.assertIn("subgroup scope", error.remedy)
        self.assertEqual((error.message, error.help), (error.cause, error.remedy))
        with self.assertRaisesRegex(spirv_group.LinkError, "subgroup_size"):
            spirv_group.link(source, subgroup_size=-1)

    def test_check_lists_sites_and_divergent_calls(self):
        source = """@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            if i > 1 { _ = workgroupAdd(i); } workgroupBarrier(); }"""
        found = spirv_group.check(source)
        self.assertEqual([site["instruction"] for site in found.sites], ["OpGroupIAdd"])
        self.assertEqual(len(found.warnings), 1)
        self.assertEqual(spirv_group.check(source, assume_uniform=True).warnings, [])
        self.assertRaises(TypeError, spirv_group.check, source, colour="red")

    def test_the_wheel_holds_the_command(self):
        printed = command("header", "glsl", program=Path(sys.executable).with_name("spirv-group"))
        self.assertEqual(
            {printed, spirv_group.header("glsl").encode()}, {command("header", "glsl")}
        )


if __name__ == "__main__":
    unittest.main()
