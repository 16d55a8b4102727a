"""Runs an ONNX graph as calls to an array library, for the adapters of libraries that do not read ONNX."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx

Array = Any
Ops = dict[str, Callable[..., Array]]
Lists = tuple[tuple[str, tuple[int, ...]], ...]

# Their later operands are extents or axes, which a library takes as Python's numbers.
TAKE_LISTS = {"Expand", "Reshape", "Unsqueeze", "Slice", "ReduceMean", "ReduceL2"}


def common_ops(xp: Any) -> Ops:
    """Those that PyTorch and jax.numpy spell alike. An op takes only the attributes that it honours."""

    def total(*terms: Array) -> Array:
        return functools.reduce(xp.add, terms)

    def reduced(function: Callable[..., Array]) -> Callable[..., Array]:
        def op(x: Array, listed: Any = None, *, axes: Any = None, keepdims: int = 1) -> Array:
            return function(x, axis=tuple(listed or axes or range(x.ndim)), keepdims=bool(keepdims))

        return op

    def unsqueeze(x: Array, axes: tuple[int, ...]) -> Array:
        shape = list(x.shape)
        for axis in sorted(each % (x.ndim + len(axes)) for each in axes):
            shape.insert(axis, 1)
        return xp.reshape(x, shape)

    def sliced(x: Array, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Array:
        index = [slice(None)] * x.ndim
        for i, axis in enumerate(axes or range(len(starts))):
            index[axis] = slice(starts[i], ends[i], steps[i] if steps else 1)
        return x[tuple(index)]

    def max_pool(x: Array, *, kernel_shape: list[int], strides: list[int]) -> Array:
        if strides != kernel_shape or any(n % k for n, k in zip(x.shape[2:], strides, strict=True)):
            raise NotImplementedError("the adapter pools only with windows that tile the input")
        windows = [each for n, k in zip(x.shape[2:], strides, strict=True) for each in (n // k, k)]
        return xp.amax(xp.reshape(x, [*x.shape[:2], *windows]), axis=tuple(range(3, 2 + len(windows), 2)))

    def batch_norm(x: Array, *parameters: Array, epsilon: float = 1e-5) -> Array:
        scale, bias, mean, variance = [xp.reshape(each, [-1] + [1] * (x.ndim - 2)) for each in parameters]
        return (x - mean) / xp.sqrt(variance + epsilon) * scale + bias

    return {
        "Add": lambda a, b: xp.add(a, b),
        "Sub": lambda a, b: xp.subtract(a, b),
        "Mul": lambda a, b: xp.multiply(a, b),
        "Mod": lambda a, b, *, fmod=0: xp.fmod(a, b) if fmod else xp.remainder(a, b),
        "Max": lambda *terms: functools.reduce(xp.maximum, terms),
        "Min": lambda *terms: functools.reduce(xp.minimum, terms),
        "Sum": total,
        "Mean": lambda *terms: total(*terms) / len(terms),
        "Equal": lambda a, b: a == b,
        "Greater": lambda a, b: a > b,
        "Less": lambda a, b: a < b,
        "GreaterOrEqual": lambda a, b: a >= b,
        "LessOrEqual": lambda a, b: a <= b,
        "And": lambda a, b: xp.logical_and(a, b),
        "Or": lambda a, b: xp.logical_or(a, b),
        "Xor": lambda a, b: xp.logical_xor(a, b),
        "BitShift": lambda a, b, *, direction: a << b if direction == b"LEFT" else a >> b,
        "BitwiseAnd": lambda a, b: a & b,
        "BitwiseOr": lambda a, b: a | b,
        "BitwiseXor": lambda a, b: a ^ b,
        "Where": lambda test, a, b: xp.where(test, a, b),
        "PRelu": lambda x, slope: xp.where(x < 0, x * xp.broadcast_to(slope, x.shape), x),
        "Expand": lambda x, shape: xp.broadcast_to(x, xp.broadcast_shapes(x.shape, shape)),
        "MatMul": lambda a, b: xp.matmul(a, b),
        "Relu": lambda x: xp.maximum(x, xp.zeros_like(x)),
        "Sqrt": lambda x: xp.sqrt(x),
        "Concat": lambda *parts, axis: xp.concatenate(parts, axis=axis),
        "Reshape": lambda x, shape: xp.reshape(x, [each or x.shape[axis] for axis, each in enumerate(shape)]),
        "Transpose": lambda x, *, perm: xp.moveaxis(x, tuple(perm), tuple(range(x.ndim))),
        "Unsqueeze": unsqueeze,
        "Slice": sliced,
        "ReduceMean": reduced(xp.mean),
        "ReduceL2": reduced(lambda x, **where: xp.sqrt(xp.sum(x * x, **where))),
        "GlobalAveragePool": lambda x: xp.mean(x, axis=tuple(range(2, x.ndim)), keepdims=True),
        "MaxPool": max_pool,
        "BatchNormalization": batch_norm,
    }


class Graph:
    def __init__(self, model: bytes, ops: Ops) -> None:
        graph = onnx.load_from_string(model).graph
        self.constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        self.outputs = [each.name for each in graph.output]
        self.steps = []
        self.listed = set()
        for node in graph.node:
            attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            try:
                inspect.signature(ops[node.op_type]).bind(*node.input, **attributes)
                [output] = node.output
            except (KeyError, TypeError, ValueError):
                raise NotImplementedError(f"the adapter has no such {node.op_type}") from None
            self.steps.append((ops[node.op_type], list(node.input), attributes, output))
            self.listed |= set(node.input[1:] if node.op_type in TAKE_LISTS else [])
        if any(output in self.listed for *_, output in self.steps):
            raise NotImplementedError("the adapter takes no extents that the graph computes")

    def split(self, given: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], Lists]:
        """The arrays among inputs or constants, and the lists."""
        lists = tuple((name, tuple(array.tolist())) for name, array in given.items() if name in self.listed)
        return {name: array for name, array in given.items() if name not in self.listed}, lists

    def run(self, arrays: dict[str, Array], lists: Lists) -> list[Array]:
        values = {**arrays, **dict(lists)}
        for op, inputs, attributes, output in self.steps:
            values[output] = op(*[values[name] if name else None for name in inputs], **attributes)
        return [values[name] for name in self.outputs]
