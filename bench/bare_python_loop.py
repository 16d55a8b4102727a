"""Seconds that a plain loop takes to make an ONNX Runtime session for each exported case and run it once.

Usage: bare_python_loop.py FOLDER. Reading the files is not charged to the loop, and nothing is checked.
"""

import sys
import time
from pathlib import Path

import onnx
import onnxruntime

cases = []
for folder in sorted(Path(sys.argv[1]).glob("test_*")):
    tensors = [onnx.load_tensor(str(file)) for file in folder.glob("test_data_set_0/input_*.pb")]
    if "__part" not in folder.name:
        cases.append(((folder / "model.onnx").read_bytes(), {t.name: onnx.numpy_helper.to_array(t) for t in tensors}))
start = time.perf_counter()
for model, inputs in cases:
    onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, inputs)
print(f"{len(cases)} cases in {time.perf_counter() - start:.2f} s")
