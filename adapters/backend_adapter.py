"""Any module with ONNX's backend interface, on the CPU: --adapter backend:MODULE."""

import importlib
import sys
import unittest
from collections.abc import Callable

import numpy as np
import onnx

if len(sys.argv) < 2:
    raise ValueError("name the module, as in --adapter backend:onnxruntime.backend")
# As `python -m` would, so that a module in the working folder is found.
sys.path.append("")
backend = importlib.import_module(sys.argv[1])
prepare = backend.prepare

NAME = sys.argv[1].replace(".", "_")
VERSION = getattr(sys.modules[sys.argv[1].split(".")[0]], "__version__", "0")


def load(model: bytes, device: str) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]]:
    try:
        prepared = prepare(onnx.load_from_string(model), "CPU")
    except unittest.SkipTest as error:  # How such modules decline a model.
        raise NotImplementedError(error) from None
    return lambda inputs: list(prepared.run(list(inputs.values())))
