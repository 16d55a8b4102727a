"""OpenCV's Python package, on the CPU. It does not show where a layer ran, so other devices need the native runner."""

import os
from collections.abc import Callable

import cv2
import numpy as np

NAME = "cv2"
VERSION = cv2.__version__
# OpenCV 4 has no Mat of rank 0 or 1, and computes every type in f32.
ONLY_F32_MATRICES = VERSION.startswith("4.")

# It would put another engine behind the target's name.
os.environ.pop("OPENCV_FORCE_DNN_ENGINE", None)
cv2.setNumThreads(1)


def as_matrix(array: np.ndarray) -> np.ndarray:
    """In f64 where f32 would lose digits, so that OpenCV loses them and not we."""
    for dtype in (np.float32, np.float64):
        if np.array_equal(array.astype(dtype).astype(np.longdouble), array.astype(np.longdouble), equal_nan=True):
            return array.astype(dtype).reshape(array.shape + (1,) * (2 - array.ndim))
    raise NotImplementedError("no Mat type holds integers beyond 2^53")


def load(model: bytes, device: str) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]]:
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for name, array in inputs.items():
            # Or a short last axis would be taken for the channels of an image.
            net.setInput(cv2.Mat(as_matrix(array) if ONLY_F32_MATRICES else array, wrap_channels=False), name)
        outputs = net.forward(net.getUnconnectedOutLayersNames())
        if any(each is None for each in outputs):
            raise NotImplementedError("the package gives None for an empty Mat, and so loses its shape")
        return list(outputs)

    return run
