"""PyTorch, eager and through torch.compile."""

import contextlib
import importlib
import os
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import torch
from onnx_graph import Graph, Ops, common_ops
from torch import Tensor
from torch.nn import functional

NAME = "torch"
VERSION = str(torch.__version__)
DEVICES = ["cpu", "cpu-compiled", "cuda", "cuda-compiled"]
COMPILE_SECONDS = {"cpu-compiled": 300, "cuda-compiled": 300}
CASES_A_MODEL = {"cpu-compiled": 128, "cuda-compiled": 128}

os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
torch.set_num_threads(1)
# TF32 keeps 10 bits, so a Conv or MatMul beside the node under test would make it look wrong.
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False


def to_tensor(array: np.ndarray) -> Tensor:
    if array.dtype.kind == "u" and array.itemsize > 1:
        raise NotImplementedError("PyTorch's docs give unsigned types wider than 8 bits only limited support")
    if array.dtype == ml_dtypes.bfloat16:
        return torch.tensor(array.view(np.int16)).view(torch.bfloat16)
    return torch.tensor(array)


def to_array(tensor: Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return np.asarray(tensor.cpu().view(torch.int16)).view(ml_dtypes.bfloat16)
    return np.asarray(tensor.cpu())


TYPES = {
    code: getattr(torch, onnx.helper.tensor_dtype_to_np_dtype(code).name) for code in [*range(1, 8), 9, 10, 11, 16]
}


def cast(x: Tensor, *, to: int) -> Tensor:
    if to not in TYPES:
        raise NotImplementedError("PyTorch's docs give that type only limited support")
    return x.to(TYPES[to])


def power(base: Tensor, exponent: Tensor) -> Tensor:
    if base.dtype != exponent.dtype:
        raise NotImplementedError("PyTorch promotes mixed types by a rule of its own")
    return torch.pow(base, exponent)


def conv(x: Tensor, weights: Tensor, bias: Tensor | None = None, *, kernel_shape: Any = None) -> Tensor:
    if x.ndim > 5:
        raise NotImplementedError("PyTorch convolves along three axes at most")
    return [functional.conv1d, functional.conv2d, functional.conv3d][x.ndim - 3](x, weights, bias)


def norm(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """PyTorch's own scale and bias do not broadcast."""

    def op(x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int = -1, epsilon: float = 1e-5) -> Tensor:
        scaled = function(x, x.shape[axis:], eps=epsilon) * scale.broadcast_to(x.shape)
        return scaled if bias is None else scaled + bias.broadcast_to(x.shape)

    return op


OPS: Ops = {
    **common_ops(torch),
    "Div": lambda a, b: torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc"),
    "Pow": power,
    "Gemm": lambda a, b, c=None: torch.mm(a, b) if c is None else torch.addmm(c, a, b),
    "LayerNormalization": norm(functional.layer_norm),
    "RMSNormalization": norm(functional.rms_norm),
    "Attention": lambda q, k, v, mask: functional.scaled_dot_product_attention(q, k, v, mask),
    "Conv": conv,
    "Cast": cast,
    "Sigmoid": lambda x: torch.sigmoid(x),
    "Softmax": lambda x, *, axis: torch.softmax(x, axis),
}


class Model:
    device: str | None = None

    def __init__(self, model: bytes, device: str) -> None:
        self.graph = Graph(model, OPS)
        self.place, dash, mode = device.partition("-")
        self.suffix = dash + mode
        self.run = self.graph.run
        if mode:
            torch.compiler.reset()
            # With the whole graph demanded, a part that would run eagerly is an error.
            self.run = torch.compile(self.graph.run, fullgraph=True, dynamic=False)

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        arrays, lists = self.graph.split(self.graph.constants | inputs)
        tensors = {name: to_tensor(array).to(self.place) for name, array in arrays.items()}
        try:
            outputs = self.run(tensors, lists)
        except torch._dynamo.exc.Unsupported:
            # Tracing hides what an op raises, and so would make a defect of a NotImplementedError.
            self.graph.run(tensors, lists)
            raise
        self.device = ", ".join({each.device.type + self.suffix for each in outputs})
        return [to_array(each) for each in outputs]


def load(model: bytes, device: str) -> Model:
    return Model(model, device)


def compile_something(place: str) -> None:
    torch.compile(lambda x: x + 1, fullgraph=True)(torch.ones(20, device=place))


def preload(device: str) -> None:
    if device == "cpu-compiled":
        # If it fails, `describe` says why.
        with contextlib.suppress(RuntimeError):
            compile_something("cpu")
    elif device == "cuda-compiled":
        importlib.import_module("torch._inductor.compile_fx")


def describe(device: str) -> str:
    # These switches would have eager code pass for compiled.
    if device.endswith("-compiled") and any(os.environ.get(f"TORCH{each}_DISABLE") for each in ["DYNAMO", "_COMPILE"]):
        raise RuntimeError("the environment turns torch.compile off")
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise RuntimeError("PyTorch finds no CUDA device")
    if device.endswith("-compiled"):
        compile_something(device.partition("-")[0])
    return str(torch.cuda.get_device_name()) if device.startswith("cuda") else ""


def is_healthy(device: str) -> bool:
    if device.startswith("cuda"):
        torch.cuda.synchronize()
    return True
