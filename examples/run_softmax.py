"""Runs a softmax in WGSL on one row of 64 logits, and checks it. Needs `pip install wgpu`."""

import math
import sys
from array import array
from pathlib import Path

from wgpu.utils.compute import compute_with_buffers

logits = array("f", (i / 8 for i in range(64)))
found = compute_with_buffers({0: logits}, {1: (64, "f")}, Path(sys.argv[1]).read_text(), n=1)[1]
total = sum(map(math.exp, logits))
right = sum(math.isclose(p, math.exp(x) / total, rel_tol=1e-4) for x, p in zip(logits, found))
print(f"{right} of 64 probabilities are right; the last is {found[63]:.4f}")
sys.exit(right != 64)
