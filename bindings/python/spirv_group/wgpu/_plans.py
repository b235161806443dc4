"""Resizes a plan, and checks it against a device."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Mapping
from typing import Any

import wgpu

from .._errors import ArgumentError
from .._values import plain

Plan = dict[str, Any]
# A number, the name of a capacity, or an operation's name with two formulas.
Formula = int | str | dict[str, Any]

OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "mul": operator.mul,
    "div_ceil": lambda dividend, divisor: -(-dividend // max(divisor, 1)),
    "min": min,
    "max": max,
}
# Each of a plan's limits, with a limit of WebGPU that bounds it.
LIMITS = [
    ("invocations", "max-compute-invocations-per-workgroup"),
    ("invocations", "max-compute-workgroup-size-x"),
    ("shared_bytes", "max-compute-workgroup-storage-size"),
    ("storage_buffers", "max-storage-buffers-per-shader-stage"),
    ("uniform_buffers", "max-uniform-buffers-per-shader-stage"),
]
# wgpu's feature for each Vulkan feature that a WGSL plan may name.
FEATURES = {
    "shaderFloat16": "shader-f16",
    "shaderFloat64": "shader-f64",
    "shaderInt64": "shader-int64",
}
# WebGPU's name for the feature, and wgpu's.
SUBGROUP_FEATURES = {"subgroups", "subgroup"}


def whole_number(name: str, given: object) -> int:
    value = plain(given)
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise ArgumentError(f"`{name}` must be a whole number, not {given!r}")
    return value


def evaluate(formula: Formula, capacities: Mapping[str, Mapping[str, int]]) -> int:
    if isinstance(formula, int):
        return formula
    if isinstance(formula, str):
        return capacities[formula]["value"]
    [(operation, (left, right))] = formula.items()
    return OPERATIONS[operation](evaluate(left, capacities), evaluate(right, capacities))


def check_changes(plan: Plan, changes: Mapping[str, object]) -> dict[str, int]:
    """The new value of each capacity. Any other option is refused."""
    for name in changes:
        if name not in plan.get("capacities", {}):
            raise ArgumentError(f"the plan has no capacity `{name}` that can change")
    return {name: whole_number(name, given) for name, given in changes.items()}


def resized(original: Plan, changes: Mapping[str, object]) -> Plan:
    """A copy of the plan with some capacities changed."""
    plan = copy.deepcopy(original)
    capacities = plan.get("capacities", {})
    for name, value in check_changes(plan, changes).items():
        most = capacities[name]["most"]
        if value > most:
            raise ArgumentError(f"`{name}` is {value}, past this plan's limit of {most}")
        capacities[name]["value"] = value

    if "max_count" in capacities:
        plan["max_count"] = capacities["max_count"]["value"]
    for buffer in plan["buffers"]:
        if "bytes_formula" in buffer:
            buffer["bytes"] = evaluate(buffer["bytes_formula"], capacities)
        if "initial_formulas" in buffer:
            buffer["initial"] = [evaluate(word, capacities) for word in buffer["initial_formulas"]]
    for step in plan["steps"]:
        if "workgroups_formula" in step:
            step["workgroups"][0] = evaluate(step["workgroups_formula"], capacities)
    return plan


def check_requirements(device: wgpu.GPUDevice, plan: Plan) -> None:
    """Names a feature or a limit that the device lacks, before anything is recorded."""

    def refuse(message: str) -> ArgumentError:
        return ArgumentError(message, kind="target")

    if plan["version"] != 1:
        raise ArgumentError(f"the plan has version {plan['version']}, not 1")
    if plan["subgroup_operations"] and not SUBGROUP_FEATURES & set(device.features):
        raise refuse("the plan needs subgroups, which the device lacks")
    for feature in filter(None, map(FEATURES.get, plan["device_features"])):
        if feature not in device.features:
            raise refuse(f"the plan needs the feature {feature!r}, which the device lacks")

    limits = device.limits
    for need, limit in LIMITS:
        amount = plan.get("limits", {}).get(need, 0)
        if amount > limits[limit]:
            raise refuse(
                f"the plan needs {amount} of `{limit}`, and the device has {limits[limit]}"
            )
    for buffer in plan["buffers"]:
        for limit in ("max-storage-buffer-binding-size", "max-buffer-size"):
            if buffer["bytes"] > limits[limit]:
                raise refuse(
                    f"the buffer `{buffer['name']}` needs {buffer['bytes']} bytes,"
                    f" and the device's `{limit}` is {limits[limit]}"
                )
