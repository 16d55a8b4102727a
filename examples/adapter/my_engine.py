from collections.abc import Callable

import numpy as np
import onnx.reference

NAME = "my_engine"
VERSION = "1.0"


def load(model: bytes, device: str) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]]:
    evaluator = onnx.reference.ReferenceEvaluator(model)
    return lambda inputs: list(evaluator.run(None, inputs))
