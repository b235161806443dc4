"""Writes Python's values, and numpy's, as the linker reads them. It does not import numpy."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Mapping


def plain(value: object) -> object:
    """A numpy scalar as Python's own, and a dtype as its name in a request, such as `f32`."""
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return value
    if isinstance(value, numpy.generic):
        return value.item()
    is_scalar_type = isinstance(value, type) and issubclass(value, (numpy.generic, int, float))
    if is_scalar_type or isinstance(value, numpy.dtype):
        dtype = numpy.dtype(value)
        return f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "uif" else str(dtype)
    return value


def flag_values(given: object) -> Iterator[str]:
    """The text of each flag that one keyword argument stands for."""
    value = plain(given)
    if isinstance(value, Mapping):
        yield from (f"{key}={constant}" for key, constant in value.items())
    elif isinstance(value, (list, tuple)):
        yield ",".join(value) or "none"
    elif value is not None and value is not False:
        yield "true" if value is True else str(value)


def request_json(request: Mapping[str, object]) -> str:
    """What JSON cannot hold is written as text, which the planner refuses by the field's name."""
    fields = {}
    for name, given in request.items():
        value = plain(given)
        fields[name] = (
            str(value) if isinstance(value, float) and not math.isfinite(value) else value
        )
    return json.dumps(fields, default=repr)
