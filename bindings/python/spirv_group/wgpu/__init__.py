"""Runs whole-buffer algorithms on wgpu-py. Install it with `pip install spirv-group[wgpu]`.

The classes record into your own command encoders. The functions take and give numpy arrays.
"""

from ._algorithms import (
    Compact,
    Expand,
    Histogram,
    Merge,
    Reduce,
    Runs,
    Scan,
    Search,
    Sort,
    TopK,
)
from ._arrays import argsort, cumprod, cumsum, histogram, searchsorted, sort, unique
from ._recorder import Recorder
from ._session import default_device

__all__ = [
    "Compact",
    "Expand",
    "Histogram",
    "Merge",
    "Recorder",
    "Reduce",
    "Runs",
    "Scan",
    "Search",
    "Sort",
    "TopK",
    "argsort",
    "cumprod",
    "cumsum",
    "default_device",
    "histogram",
    "searchsorted",
    "sort",
    "unique",
]
