"""The recorder on a real device, and the functions on arrays against numpy's own."""

import unittest
from unittest import mock

import numpy as np
import spirv_group
import spirv_group.wgpu as gpu
from numpy.testing import assert_allclose, assert_array_equal

DEVICE = gpu.default_device()
RANDOM = np.random.default_rng(1)
SPECIALS = np.array([np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf, 1.5, -1.5])


def upload(data, usage="STORAGE"):
    data = np.ascontiguousarray(data, np.uint32)
    return DEVICE.create_buffer_with_data(data=data, usage=f"{usage} | COPY_SRC")


def read(buffer):
    return np.frombuffer(DEVICE.queue.read_buffer(buffer), np.uint32)


def integers(dtype, shape):
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def forbid_compiling():
    return mock.patch.object(DEVICE, "create_compute_pipeline", side_effect=AssertionError)


class Recorders(unittest.TestCase):
    def test_each_count_is_seen_by_its_own_encode_across_growth(self):
        sort = gpu.Sort(DEVICE, keys=np.uint32, max_count=np.int64(5000))
        first, second, third = (upload(np.arange(size)[::-1]) for size in (5000, 5000, 20_000))
        encoder = DEVICE.create_command_encoder()
        compute_pass = encoder.begin_compute_pass()
        sort.encode(compute_pass, keys=first, count=5000)
        sort.encode(compute_pass, {"keys": second, "count": np.uint8(3)}, label="three")
        with forbid_compiling():
            sort.resize(max_count=20_000)
            sort.encode(compute_pass, keys=third, count=20_000)
        compute_pass.end()
        DEVICE.queue.submit([encoder.finish()])
        assert_array_equal(read(first), np.arange(5000))
        assert_array_equal(read(second)[:4], [4997, 4998, 4999, 4996])
        assert_array_equal(read(third), np.arange(20_000))

    def test_ranges_of_one_buffer_and_a_sources_resource(self):
        source = """@group(1) @binding(2) var<uniform> least: u32;
            fn keep(x: u32) -> bool { return x >= least; }"""
        compact = gpu.Compact(DEVICE, type="u32", max_count=5000, source=source)
        starts = {"count": 1, "kept": 2, "input": 64, "output": 6001, "scratch": 64 * 200}
        words = np.full(starts["scratch"] + compact.scratch_bytes // 4, 7)
        words[1] = 4500
        words[64:5064] = np.arange(5000)
        arena = upload(words)
        ranges = {name: {"buffer": arena, "offset": 4 * start} for name, start in starts.items()}
        encoder = DEVICE.create_command_encoder()
        compact.encode(encoder, ranges, least=upload([4000], "UNIFORM"))
        DEVICE.queue.submit([encoder.finish()])
        words[2] = 500
        words[6001:6501] = np.arange(4000, 4500)
        assert_array_equal(read(arena)[: starts["scratch"]], words[: starts["scratch"]])

    def test_timestamps(self):
        device = DEVICE.adapter.request_device_sync(required_features=["timestamp-query"])
        queries = device.create_query_set(type="timestamp", count=2)
        times = device.create_buffer(size=16, usage="QUERY_RESOLVE | COPY_SRC")
        writes = {
            "query_set": queries,
            "beginning_of_pass_write_index": 0,
            "end_of_pass_write_index": 1,
        }
        data, total = (device.create_buffer(size=4, usage="STORAGE") for _ in range(2))
        encoder = device.create_command_encoder()
        reduce = gpu.Reduce(device, type="u32", max_count=1)
        reduce.encode(encoder, input=data, output=total, count=1, timestamp_writes=writes)
        encoder.resolve_query_set(queries, 0, 2, times, 0)
        device.queue.submit([encoder.finish()])
        start, end = np.frombuffer(device.queue.read_buffer(times), np.uint64)
        self.assertTrue(0 < start <= end)

    def test_errors_name_the_option(self):
        for keywords, message in [
            ({"keys": "u32"}, "`max_count` is missing"),
            ({"max_count": 9}, "`keys` is missing"),
            ({"keys": np.int8, "max_count": 9}, '`keys` cannot be "i8"'),
            ({"keys": "u32", "max_count": 9.5}, "`max_count` cannot be 9.5"),
            ({"keys": "u32", "max_count": 9, "exclusive": True}, "takes no `exclusive`"),
        ]:
            with self.assertRaisesRegex(spirv_group.LinkError, message):
                gpu.Sort(DEVICE, **keywords)

        sort = gpu.Sort(DEVICE, keys="u32", max_count=100)
        keys = upload(np.zeros(100))
        for buffers, message in [
            ({"keys": keys, "count": 101}, "`count` is 101, and `max_count` is 100"),
            ({"keys": keys}, "`count` is missing"),
            ({"keys": np.zeros(100), "count": 1}, "`keys` must be a GPUBuffer"),
            ({"keys": {"buffer": keys, "offset": 4}, "count": 1}, "`keys` has 396 bytes"),
            ({"keys": {"buffer": keys, "ofset": 4}, "count": 1}, "`keys` has the key 'ofset'"),
            ({"keys": keys, "count": "3"}, "`count` must be a whole number"),
            ({"keys": keys, "count": keys}, "is also given as"),
            ({"keys": keys, "count": upload([1], "UNIFORM")}, "`count` lacks the usage STORAGE"),
        ]:
            with self.assertRaisesRegex(spirv_group.LinkError, message):
                sort.encode(DEVICE.create_command_encoder(), buffers)

    def test_no_option_is_replaced_in_silence(self):
        with self.assertRaisesRegex(spirv_group.LinkError, "only one of them"):
            gpu.Sort(DEVICE, keys="u32", type="f32", max_count=8)
        sort = gpu.Sort(DEVICE, keys="u32", max_count=8)
        with self.assertRaisesRegex(spirv_group.LinkError, "no capacity `descending`"):
            sort.resize(max_count=5000, descending=True)


class Arrays(unittest.TestCase):
    def same(self, name, *arguments, **keywords):
        """Ours gives numpy's values, shapes and dtypes."""
        ours = getattr(gpu, name)(*arguments, **keywords)
        numpys = getattr(np, name)(*arguments, **keywords)
        pairs = zip(ours, numpys, strict=True) if isinstance(numpys, tuple) else [(ours, numpys)]
        for actual, expected in pairs:
            assert_array_equal(actual, expected, strict=True)

    def test_sort_and_argsort(self):
        for array in [
            integers(np.int8, 900),
            integers(np.int32, 1800).astype(">i4")[::-2],
            integers(np.uint64, 900),
            RANDOM.choice(SPECIALS, 900),
            RANDOM.choice(SPECIALS, 900).astype(np.float16),
            RANDOM.random(900) < 0.5,
            np.empty((0, 3), np.float32),
            [3, 1, 2],
        ]:
            self.same("sort", array)
            self.same("argsort", array, kind="stable")
        cube = integers(np.int16, (4, 5, 6))
        for axis in (None, 1):
            self.same("sort", cube, axis)
            self.same("argsort", cube, axis, kind="stable")

    def test_pipelines_are_cached(self):
        self.same("sort", integers(np.uint32, 5000))
        with forbid_compiling():
            self.same("sort", integers(np.uint32, 70_000))
            self.same("sort", integers(np.uint16, 7))

    def test_cumsum(self):
        self.same("cumsum", integers(np.int32, (50, 100)).T)
        self.same("cumsum", integers(np.int8, (5, 7)), axis=0, dtype=np.int8)
        self.same("cumsum", RANDOM.random(100) < 0.5)
        self.same("cumprod", integers(np.uint8, 30), dtype=np.uint8)
        doubles = RANDOM.random(1000)
        assert_allclose(gpu.cumsum(doubles), np.cumsum(doubles), rtol=1e-13)

    def test_unique(self):
        self.same("unique", integers(np.int8, 900))
        self.same("unique", RANDOM.choice(SPECIALS, (30, 30)), True, True, True)
        self.same("unique", np.empty(0, np.int8), return_counts=True)

    def test_unique_keeps_the_sign_of_the_first_zero(self):
        for zeros in ([-0.0, 0.0], [0.0, -0.0]):
            values = gpu.unique(np.array([1, *zeros], np.float32))
            assert_array_equal(np.signbit(values), np.signbit([zeros[0], 1]))

    def test_searchsorted(self):
        haystack = np.sort(RANDOM.choice(SPECIALS, 900))
        for side in ("left", "right"):
            self.same("searchsorted", haystack, SPECIALS.reshape(2, 4), side)
        self.same("searchsorted", np.array([9, 1, 5], np.uint8), 4.5, sorter=[1, 2, 0])

    def test_histogram(self):
        self.same("histogram", np.linspace(0, 0.7, 701), 7)
        self.same("histogram", RANDOM.choice(SPECIALS, 900), 7, (-1.5, 1.5), density=True)
        self.same("histogram", integers(np.int8, 900), np.arange(-3, 5) * 20)

    def test_errors_are_link_errors(self):
        self.assertRaisesRegex(spirv_group.LinkError, "complex128", gpu.sort, [1j, 2j])
        self.assertRaisesRegex(spirv_group.LinkError, "axis 2", gpu.cumsum, [1, 2], 2)
        self.assertRaisesRegex(spirv_group.LinkError, "`side`", gpu.searchsorted, [1], 1, "up")
        self.assertRaisesRegex(spirv_group.LinkError, "`bins`", gpu.histogram, [1], 0)

    def test_what_has_no_meaning_is_refused(self):
        for function, arguments, message in [
            (gpu.sort, [np.ma.array([3, 1], mask=[0, 1])], "masked"),
            (gpu.sort, [[[1], [2, 3]]], "sequence"),
            (gpu.sort, [[2, 1], 0.0], "`axis`"),
            (gpu.cumsum, [[1], 0, "nonsense"], "`dtype`"),
            (gpu.searchsorted, [[1], np.datetime64("2020")], "datetime64"),
            (gpu.searchsorted, [[3, 1, 2], 2, "left", [1, 2]], "`sorter`"),
            (gpu.searchsorted, [[3, 1, 2], 2, "left", [True, False, True]], "`sorter`"),
            (gpu.searchsorted, [[3, 1, 2], 2, "left", [1, 2, 7]], "`sorter`"),
        ]:
            self.assertRaisesRegex(spirv_group.LinkError, message, function, *arguments)


if __name__ == "__main__":
    unittest.main()
