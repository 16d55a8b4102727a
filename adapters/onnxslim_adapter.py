"""The optimiser onnxslim, with its default settings."""

import onnx
import onnxslim

NAME = "onnxslim"
VERSION = onnxslim.__version__


def transform(model: bytes) -> bytes:
    return bytes(onnxslim.slim(onnx.load_from_string(model)).SerializeToString())
