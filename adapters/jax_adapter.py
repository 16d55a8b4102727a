"""JAX, with each model compiled whole by XLA."""

import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from jax import Array, lax
from onnx_graph import Graph, Ops, common_ops

NAME = "jax"
VERSION = jax.__version__
DEVICES = ["cpu", "cuda"]
COMPILE_SECONDS = {"cpu": 120, "cuda": 120}
CASES_A_MODEL = {"cpu": 64, "cuda": 64}

# Several workers share a GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_enable_x64", True)
# TF32 keeps 10 bits, so a Conv or MatMul beside the node under test would make it look wrong.
jax.config.update("jax_default_matmul_precision", "highest")


def power(base: Array, exponent: Array) -> Array:
    if base.dtype != exponent.dtype:
        raise NotImplementedError("JAX promotes mixed types by a rule of its own")
    return jnp.power(base, exponent)


def conv(x: Array, weights: Array, bias: Array | None = None, *, kernel_shape: Any = None) -> Array:
    result = lax.conv(x, weights, [1] * (x.ndim - 2), "VALID")
    return result if bias is None else result + bias.reshape([-1] + [1] * (x.ndim - 2))


def gemm(a: Array, b: Array, c: Array | None = None) -> Array:
    product = lax.dot(a, b)
    return product if c is None else product + jnp.broadcast_to(c, product.shape)


def norm(centred: bool) -> Callable[..., Array]:
    def op(x: Array, scale: Array, bias: Array | None = None, *, axis: int = -1, epsilon: float = 1e-5) -> Array:
        wide = x.astype(jnp.promote_types(x.dtype, jnp.float32))
        plain = jax.nn.standardize(wide, tuple(range(axis % x.ndim, x.ndim)), None if centred else 0, epsilon=epsilon)
        scaled = plain.astype(x.dtype) * jnp.broadcast_to(scale, x.shape)
        return scaled if bias is None else scaled + jnp.broadcast_to(bias, x.shape)

    return op


def attention(query: Array, key: Array, value: Array, mask: Array) -> Array:
    heads_last = [each.swapaxes(1, 2) for each in (query, key, value)]
    return jax.nn.dot_product_attention(*heads_last, mask).swapaxes(1, 2)


OPS: Ops = {
    **common_ops(jnp),
    "Div": lambda a, b: lax.div(*jnp.broadcast_arrays(a, b)),
    "Pow": power,
    "Gemm": gemm,
    "LayerNormalization": norm(centred=True),
    "RMSNormalization": norm(centred=False),
    "Attention": attention,
    "Conv": conv,
    "Cast": lambda x, *, to: x.astype(onnx.helper.tensor_dtype_to_np_dtype(to)),
    "Sigmoid": lambda x: jax.nn.sigmoid(x),
    "Softmax": lambda x, *, axis: jax.nn.softmax(x, axis),
}


class Model:
    device: str | None = None

    def __init__(self, model: bytes, device: str) -> None:
        self.graph = Graph(model, OPS)
        self.name = device
        self.place = jax.devices(device)[0]
        constants, fixed = self.graph.split(self.graph.constants)

        def run(arrays: dict[str, Array], lists: Any) -> list[Array]:
            held = {name: jnp.asarray(each) for name, each in constants.items()}
            return self.graph.run(held | arrays, fixed + lists)

        self.run = jax.jit(run, static_argnums=1)

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        with jax.default_device(self.place):
            outputs = self.run(*self.graph.split(inputs))
        self.device = self.name if all(each.devices() == {self.place} for each in outputs) else "another device"
        return [np.asarray(each) for each in outputs]


def load(model: bytes, device: str) -> Model:
    return Model(model, device)


def describe(device: str) -> str:
    kind = str(jax.devices(device)[0].device_kind)
    return "" if device == "cpu" else kind


def is_healthy(device: str) -> bool:
    jax.device_put(np.ones(1), jax.devices(device)[0]).block_until_ready()
    return True
