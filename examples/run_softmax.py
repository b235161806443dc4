"""Runs a softmax in WGSL on one row of logits, and checks it. Needs `pip install wgpu`.

The arguments are the shader's file, and perhaps a number of logits below 64.
"""

import math
import sys
from array import array
from pathlib import Path

from wgpu.utils.compute import compute_with_buffers

COLUMNS = int(sys.argv[2]) if len(sys.argv) > 2 else 64

shader = Path(sys.argv[1]).read_text()
logits = array("f", (i / 8 for i in range(COLUMNS)))

# Binding 0 is the input and binding 1 the output. One workgroup covers the row.
outputs = compute_with_buffers({0: logits}, {1: (COLUMNS, "f")}, shader, n=1)
probabilities = outputs[1]

total = sum(math.exp(logit) for logit in logits)
correct = sum(
    math.isclose(probability, math.exp(logit) / total, rel_tol=1e-4)
    for logit, probability in zip(logits, probabilities)
)
print(f"{correct} of {COLUMNS} probabilities are right; the last is {probabilities[-1]:.4f}")
sys.exit(0 if correct == COLUMNS else 1)
