"""Compiles Slang to SPIR-V with slangpy, for those without slangc. It needs a Vulkan device.

Usage: python compile_slang.py SOURCE INCLUDE_DIR OUT
"""

import contextlib
import pathlib
import shutil
import sys
import tempfile

import slangpy

source, include, out = sys.argv[1:]
with tempfile.TemporaryDirectory() as dump:
    device = slangpy.Device(type=slangpy.DeviceType.vulkan)
    options = {
        "include_paths": [include],
        "dump_intermediates": True,
        "dump_intermediates_prefix": f"{dump}/",
    }
    session = device.create_slang_session(compiler_options=options)
    module = session.load_module_from_source("main", pathlib.Path(source).read_text())
    program = session.link_program([module], [module.entry_point("main")])
    # Making a pipeline makes Slang compile. The driver may well refuse the unlinked module.
    with contextlib.suppress(RuntimeError):
        device.create_compute_pipeline(program)
    shutil.copy(sorted(pathlib.Path(dump).glob("*.spv"))[-1], out)
