"""Functions on numpy arrays, with numpy's names and meanings.

Each takes booleans, integers and floats of up to 64 bits, in any layout, and an optional `device`.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import wgpu
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._errors import ArgumentError
from ._algorithms import Histogram, Runs, Scan, Search, Sort
from ._session import Session

Array = NDArray[Any]


def _as_array(given: ArrayLike) -> Array:
    # `asarray` drops a mask, so the hidden elements would be taken as data.
    if np.ma.is_masked(given):
        raise ArgumentError("masked elements are not supported", "use `compressed` or `filled`")
    try:
        return np.asarray(given)
    except ValueError as error:
        raise ArgumentError(str(error)) from None


def _check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif" or dtype.itemsize > 8:
        help = "use booleans, integers or floats of up to 64 bits"
        raise ArgumentError(f"the dtype {dtype} is not supported", help)


def _device_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type of 32 or 64 bits that holds every value of this one, in the host's byte order."""
    _check_dtype(dtype)
    kind = "u" if dtype.kind == "b" else dtype.kind
    return np.dtype(f"{kind}{max(dtype.itemsize, 4)}")


def _keys(array: Array, merges_zeros: bool = True) -> Array:
    """Keys that the device orders as numpy does, with NaNs last and the zeros equal."""
    keys = array.astype(_device_dtype(array.dtype), copy=False)
    if keys.dtype.kind != "f":
        return keys
    keys = np.where(np.isnan(keys), keys.dtype.type(np.nan), keys)
    if merges_zeros:
        keys[keys == 0] = 0
    return keys


def _along_axis(
    array: Array,
    axis: int | None,
    dtype: DTypeLike,
    on_rows: Callable[[Array, dict[str, Any]], Array],
) -> Array:
    """Calls `on_rows` with the axis moved last, and a request that makes a row of each lane."""
    if axis is None:
        array = array.reshape(-1)
        axis = -1
    if not isinstance(axis, numbers.Integral):
        raise ArgumentError(f"`axis` must be an integer or None, not {axis!r}")
    if not -array.ndim <= axis < array.ndim:
        raise ArgumentError(f"axis {axis} is out of bounds for an array of dimension {array.ndim}")
    if array.size == 0:
        return np.empty(array.shape, dtype)

    rows = np.moveaxis(array, axis, -1)
    request: dict[str, Any] = {"max_count": rows.size}
    if rows.shape[-1] != rows.size:
        request["row_length"] = rows.shape[-1]
    result = on_rows(rows, request).reshape(rows.shape).astype(dtype, copy=False)
    return np.moveaxis(result, -1, axis)


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    device: wgpu.GPUDevice | None = None,
) -> Array:
    """A sorted copy, as `numpy.sort` gives. It is stable whatever `kind` and `stable` say."""

    def sort_rows(rows: Array, request: dict[str, Any]) -> Array:
        keys = _keys(rows, merges_zeros=False)
        session = Session(device)
        buffers = session.run(Sort, {**request, "type": keys.dtype}, keys=keys, count=keys.size)
        return session.read(buffers["keys"], keys.dtype, keys.size)

    array = _as_array(a)
    return _along_axis(array, axis, array.dtype, sort_rows)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    device: wgpu.GPUDevice | None = None,
) -> Array:
    """The indices that sort an array, as `numpy.argsort` gives with `stable=True`."""

    def order_rows(rows: Array, request: dict[str, Any]) -> Array:
        keys = _keys(rows)
        session = Session(device)
        request = {**request, "type": keys.dtype, "values": "index"}
        buffers = session.run(Sort, request, keys=keys, count=keys.size)
        return session.read(buffers["values"], np.uint32, keys.size)

    return _along_axis(np.atleast_1d(_as_array(a)), axis, np.intp, order_rows)


def _accumulate(
    operator: str,
    a: ArrayLike,
    axis: int | None,
    dtype: DTypeLike | None,
    device: wgpu.GPUDevice | None,
) -> Array:
    array = np.atleast_1d(_as_array(a))
    _check_dtype(array.dtype)
    try:
        # numpy widens small integers and booleans unless a dtype is given.
        result_dtype = np.cumsum(np.empty(0, array.dtype), dtype=dtype).dtype
    except TypeError as error:
        raise ArgumentError(f"`dtype` cannot be {dtype!r}: {error}") from None
    if result_dtype.kind == "b":
        operator = {"add": "or", "mul": "and"}[operator]

    def scan_rows(rows: Array, request: dict[str, Any]) -> Array:
        values = rows.astype(result_dtype, copy=False).astype(
            _device_dtype(result_dtype), copy=False
        )
        session = Session(device)
        request = {**request, "type": values.dtype, "operator": operator}
        buffers = session.run(Scan, request, input=values, count=values.size)
        return session.read(buffers["output"], values.dtype, values.size)

    return _along_axis(array, axis, result_dtype, scan_rows)


def cumsum(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: wgpu.GPUDevice | None = None,
) -> Array:
    """Running sums, as `numpy.cumsum` gives. Floats are added in a different order."""
    return _accumulate("add", a, axis, dtype, device)


def cumprod(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: wgpu.GPUDevice | None = None,
) -> Array:
    """Running products, as `numpy.cumprod` gives. Floats are multiplied in a different order."""
    return _accumulate("mul", a, axis, dtype, device)


def _search(session: Session, haystack: Array, needles: Array, side: str) -> wgpu.GPUBuffer:
    """Both arrays have the same dtype, and neither is empty."""
    keys = _keys(haystack)
    request = {
        "type": keys.dtype,
        "side": side,
        "max_count": keys.size,
        "max_queries": needles.size,
    }
    given = {
        "keys": keys,
        "count": keys.size,
        "queries": _keys(needles),
        "query_count": needles.size,
    }
    return session.run(Search, request, **given)["output"]


def _reordered(haystack: Array, sorter: Array) -> Array:
    if sorter.dtype.kind not in "iu" or sorter.shape != haystack.shape:
        raise ArgumentError("`sorter` must have one integer for each element of `a`")
    if np.any((sorter < 0) | (sorter >= haystack.size)):
        raise ArgumentError(f"`sorter` has an index that is not from 0 to {haystack.size - 1}")
    return haystack[sorter]


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
    *,
    device: wgpu.GPUDevice | None = None,
) -> Any:  # noqa: ANN401 (a scalar or an array, as in numpy)
    """Where each of `v` belongs in the sorted `a`, as `numpy.searchsorted` gives."""
    haystack = _as_array(a)
    needles = _as_array(v)
    if haystack.ndim != 1:
        raise ArgumentError(f"`a` must have 1 dimension, not {haystack.ndim}")
    if side not in ("left", "right"):
        raise ArgumentError(f"`side` must be 'left' or 'right', not {side!r}")
    if sorter is not None:
        haystack = _reordered(haystack, _as_array(sorter))

    places = np.zeros(needles.shape, np.intp)
    if haystack.size and needles.size:
        _check_dtype(haystack.dtype)
        _check_dtype(needles.dtype)
        common = np.result_type(haystack.dtype, needles.dtype)
        session = Session(device)
        found = _search(session, haystack.astype(common), needles.astype(common).reshape(-1), side)
        places[...] = session.read(found, np.uint32, needles.size).reshape(needles.shape)
    # This gives a scalar for a scalar, and otherwise the whole array.
    return places[()]


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    device: wgpu.GPUDevice | None = None,
) -> Any:  # noqa: ANN401 (an array or a tuple, as in numpy)
    """The sorted distinct elements of the flattened array, as `numpy.unique` gives."""
    array = _as_array(ar)
    if array.size == 0:
        return np.unique(array, return_index, return_inverse, return_counts)  # type: ignore[call-overload]
    keys = _keys(array.reshape(-1))
    request = {"type": keys.dtype, "max_count": keys.size}
    needs_order = return_index or return_inverse

    session = Session(device)
    sort_request = {**request, "values": "index"} if needs_order else request
    ordered = session.run(Sort, sort_request, keys=keys, count=keys.size)
    runs = session.run(Runs, request, keys=ordered["keys"], count=keys.size)
    run_count = int(session.read(runs["segment_count"], np.uint32, 1)[0])
    offsets = session.read(runs["offsets"], np.uint32, run_count + 1).astype(np.intp)
    counts = np.diff(offsets)

    values = session.read(runs["unique"], keys.dtype, run_count).astype(array.dtype)
    is_zero = values == 0
    if array.dtype.kind == "f" and is_zero.any():
        # The keys lost the signs of their zeros, and the result must be one of the elements.
        values[is_zero] = array.flat[int(np.argmax(array == 0))]

    results = [values]
    if needs_order:
        order = session.read(ordered["values"], np.uint32, keys.size).astype(np.intp)
        if return_index:
            results.append(order[offsets[:-1]])
        if return_inverse:
            inverse = np.empty(keys.size, np.intp)
            inverse[order] = np.repeat(np.arange(run_count), counts)
            results.append(inverse.reshape(array.shape))
    if return_counts:
        results.append(counts)
    return tuple(results) if len(results) > 1 else results[0]


def _half_open(edges: Array) -> Array:
    """numpy's last bin includes its right edge, so that edge is moved just past itself."""
    last = edges[-1]
    if edges.dtype.kind == "f":
        beyond = np.nan if last == np.inf else np.nextafter(last, edges.dtype.type(np.inf))
    elif last < np.iinfo(edges.dtype).max:
        beyond = last + edges.dtype.type(1)
    else:
        return edges[:-1]
    return np.append(edges[:-1], edges.dtype.type(beyond))


def histogram(
    a: ArrayLike,
    bins: int | str | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    density: bool = False,
    *,
    device: wgpu.GPUDevice | None = None,
) -> tuple[Array, Array]:
    """The counts and the edges of the bins, as `numpy.histogram` gives."""
    array = _as_array(a).reshape(-1)
    _check_dtype(array.dtype)
    try:
        edges = np.histogram_bin_edges(array, bins, range)
    except (TypeError, ValueError) as error:
        raise ArgumentError(str(error)) from None

    bin_count = max(edges.size - 1, 0)
    counts = np.zeros(bin_count, np.intp)
    if array.size and bin_count:
        # Dividing by a bin's width would round differently from numpy at the edges. So each element
        # is looked up among the edges, which gives n + 1 in bin n, and those numbers are counted.
        common = _device_dtype(np.result_type(array.dtype, edges.dtype))
        session = Session(device)
        places = _search(session, _half_open(edges.astype(common)), array.astype(common), "right")
        # The range is rounded up to a power of two, so that few pipelines serve every call.
        place_count = 1 << bin_count.bit_length()
        request = {"type": "u32", "max_count": array.size, "bins": place_count}
        request.update(lower=0, upper=place_count)
        output = session.run(Histogram, request, input=places, count=array.size)["output"]
        counts[:] = session.read(output, np.uint32, 1 + bin_count)[1:]
    if density:
        return counts / np.diff(edges).astype(float) / counts.sum(), edges
    return counts, edges
