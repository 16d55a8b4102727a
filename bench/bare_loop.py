"""The loop that people write for ONNX Runtime: a session for each case, checked with NumPy. Prints its seconds."""

import sys
import time

import numpy as np
import onnx
import onnxruntime

OPS: dict[str, tuple[str, np.ufunc]] = {
    "add": ("Add", np.add),
    "sub": ("Sub", np.subtract),
    "mul": ("Mul", np.multiply),
    "div": ("Div", np.divide),
    "pow": ("Pow", np.power),
    "max": ("Max", np.maximum),
    "min": ("Min", np.minimum),
    "sum": ("Sum", np.add),
    "mean": ("Mean", np.add),
    "greater": ("Greater", np.greater),
    "equal": ("Equal", np.equal),
    "less": ("Less", np.less),
}


def run_case(case: str, options: onnxruntime.SessionOptions, random: np.random.Generator) -> bool:
    op, _, *shapes = case.split("/")
    name, function = OPS[op]
    inputs = {
        letter: random.random([int(extent) for extent in shape.split("x")], np.float32) + 1
        for letter, shape in zip("ab", shapes, strict=True)
    }
    expected = function(*inputs.values()) / 2 if op == "mean" else function(*inputs.values())
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node(name, ["a", "b"], ["out"])],
        "case",
        [helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, value.shape) for key, value in inputs.items()],
        [helper.make_tensor_value_info("out", helper.np_dtype_to_tensor_dtype(expected.dtype), None)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return bool(np.allclose(session.run(None, inputs)[0], expected))


def main() -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    random = np.random.default_rng(0)
    cases = sys.stdin.read().split()
    start = time.perf_counter()
    wrong = sum(not run_case(case, options, random) for case in cases)
    print(time.perf_counter() - start)
    sys.exit(f"{wrong} cases were wrong" if wrong else 0)


if __name__ == "__main__":
    main()
