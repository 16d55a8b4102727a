"""The optimiser of ONNX Script, which PyTorch's exporter runs, with its default settings."""

import onnx
import onnxscript.optimizer

NAME = "onnxscript"
VERSION = onnxscript.__version__


def transform(model: bytes) -> bytes:
    return bytes(onnxscript.optimizer.optimize(onnx.load_from_string(model)).SerializeToString())
