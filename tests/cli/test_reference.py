"""The reference and the models that engines are given, checked from outside."""

import functools
import random
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import BUILD
from onnx import numpy_helper

TYPES = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "bool": np.bool_,
    **{f"{kind[0]}{bits}": np.dtype(f"{kind}{bits}").type for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
}
try:
    import ml_dtypes

    TYPES["bf16"] = ml_dtypes.bfloat16
except ImportError:
    pass
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


def fold(function):
    return lambda *operands: functools.reduce(function, operands)


def divide(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


OPS = {
    "add": ("Add", np.add),
    "sub": ("Sub", np.subtract),
    "mul": ("Mul", np.multiply),
    "div": ("Div", divide),
    "pow": ("Pow", np.power),
    "mod": ("Mod", np.mod),
    "fmod": ("Mod", np.fmod),
    "max": ("Max", fold(np.maximum)),
    "min": ("Min", fold(np.minimum)),
    "sum": ("Sum", fold(np.add)),
    "mean": ("Mean", lambda *each: fold(np.add)(*each) / len(each)),
    "equal": ("Equal", np.equal),
    "greater": ("Greater", np.greater),
    "less": ("Less", np.less),
    "greater_equal": ("GreaterOrEqual", np.greater_equal),
    "less_equal": ("LessOrEqual", np.less_equal),
    "and": ("And", np.logical_and),
    "or": ("Or", np.logical_or),
    "xor": ("Xor", np.logical_xor),
    "shift_left": ("BitShift", np.left_shift),
    "shift_right": ("BitShift", np.right_shift),
    "bit_and": ("BitwiseAnd", np.bitwise_and),
    "bit_or": ("BitwiseOr", np.bitwise_or),
    "bit_xor": ("BitwiseXor", np.bitwise_xor),
    "where": ("Where", np.where),
    "prelu": ("PRelu", lambda x, slope: np.where(x >= 0, x, x * slope)),
    "expand": ("Expand", lambda data, shape: np.broadcast_to(data, np.broadcast_shapes(data.shape, tuple(shape)))),
}


def tool(lines):
    return subprocess.run(
        [BUILD / "tests/reference-tool"], input="\n".join(lines), capture_output=True, text=True, check=True
    ).stdout.splitlines()


def array_of(word):
    name, shape, data = word.split(":")
    return np.frombuffer(bytes.fromhex(data), TYPES[name]).reshape(
        [] if shape == "scalar" else [int(extent) for extent in shape.split("x")]
    )


def word_of(array):
    return f"{NAMES[array.dtype]}:{'x'.join(map(str, array.shape)) or 'scalar'}:{array.tobytes().hex()}"


def is_float(array):
    return NAMES[array.dtype].startswith(("f", "bf"))


def sample_of(bcast, rule, each):
    """A few cases for each op and type."""
    groups = {}
    for case in bcast("list", "--filter", rule).split():
        if "bf16" in TYPES or "bf16" not in case:
            groups.setdefault((*case.split("/")[:2], "beyond" in case), []).append(case)
    choose = random.Random(1).sample
    return [case for group in groups.values() for case in choose(group, min(each, len(group)))]


def test_against_numpy_on_every_op_and_type(bcast):
    plain = "op is elementwise and type is not quantised and computed operand count is 0 and after is nothing"
    cases = sample_of(bcast, f"shapes are compatible and {plain}", 12)
    assert {case.split("/")[0] for case in cases} == set(OPS)
    for line in tool(f"case {case}" for case in cases):
        case, model, expected, _, *inputs = line.split()
        graph = onnx.load_from_string(bytes.fromhex(model)).graph
        values = {each.name: array_of(word) for each, word in zip(graph.input, inputs, strict=True)}
        values |= {
            each.name: np.frombuffer(each.raw_data, TYPES[onnx_type_name(each)]).reshape(each.dims)
            for each in graph.initializer
        }
        operands = [values[name] for name in graph.node[0].input]
        name, function = OPS[case.split("/")[0]]
        expected = array_of(expected)
        wide = [each.astype(np.float64) if is_float(each) else each for each in operands]
        if name == "Pow":
            wide = [each.astype(np.float64) for each in operands]
        with np.errstate(invalid="ignore"):
            exact = np.asarray(function(*wide))
        assert graph.node[0].op_type == name
        assert exact.shape == expected.shape, case
        # NumPy's own pow may be a last digit off.
        if name == "Pow" and (expected.dtype == np.float64 or not is_float(expected)):
            np.testing.assert_array_max_ulp(exact, expected.astype(np.float64), 1)
        else:
            assert np.array_equal(exact.astype(expected.dtype), expected, equal_nan="special" in case), case
        if not is_float(expected) and name not in ("Pow", "Expand", "Where"):
            # No value may overflow, which ONNX leaves open.
            assert name not in ("Add", "Sub", "Mul", "BitShift", "PRelu") or np.array_equal(
                function(*(each.astype(object) for each in operands)), expected.astype(object)
            ), case


def onnx_type_name(tensor):
    codes = ["", "f32", "u8", "i8", "u16", "i16", "i32", "i64", "", "bool", "f16", "f64", "u32", "u64", "", "", "bf16"]
    return codes[tensor.data_type]


def traits_of(case):
    op, type_name, *parts = case.split("/")
    words = [part if "=" in part else part.split(":")[0] for part in parts if "=" in part or ":" in part]
    return {(first, word) for word in ["", *words] for first in (op, type_name)} | {(op, type_name), tuple(words)}


def one_of_each_kind(cases):
    """Some cases for each op or type with each source, chain or key, and for each mix of those."""
    seen = Counter()
    for case in random.Random(1).sample(cases, len(cases)):
        if ("bf16" in TYPES or "bf16" not in case) and any(seen[trait] < 1 for trait in traits_of(case)):
            seen.update(traits_of(case))
            yield case


def test_graphs_against_onnxs_checker_and_evaluator(bcast):
    reference = pytest.importorskip("onnx.reference")
    rule = "shapes are compatible and output is not empty and then is nothing and threads is 1 and feed is natural"
    cases = list(one_of_each_kind(bcast("list", "--filter", rule).split()))
    assert len(cases) > 2000
    assert {"matmul", "gemm", "layer_norm", "rms_norm", "attention"} < {case.split("/")[0] for case in cases}
    done, wrong = set(), []
    for line in tool(f"case {case}" for case in cases):
        case, model, expected, tolerance, *inputs = line.split()
        if case in done:
            continue
        done.add(case)
        model = onnx.load_from_string(bytes.fromhex(model))
        onnx.checker.check_model(model, full_check=True)
        # The evaluator lacks the QLinear ops, and its Mean and PRelu do not broadcast as ONNX says.
        if case.startswith(("mean/", "prelu/")) or "qlinear" in case or "bf16" in case:
            continue
        # It has DequantizeLinear from opset 19, which changes nothing for these types.
        if "/q" in case:
            model.opset_import[0].version = 19
        feeds = {each.name: array_of(word) for each, word in zip(model.graph.input, inputs, strict=True)}
        with np.errstate(invalid="ignore"):
            actual = np.asarray(reference.ReferenceEvaluator(model).run(None, feeds)[0]).astype(np.float64)
        expected = array_of(expected).astype(np.float64)
        ulps, digits, floor = map(float, tolerance.split(","))
        assert actual.shape == expected.shape, case
        allowed = ulps * 2 ** (1 - digits) * np.maximum(np.abs(np.nan_to_num(expected, posinf=0, neginf=0)), floor)
        if not np.all(np.isclose(actual, expected, rtol=0, atol=allowed, equal_nan=True)):
            wrong.append(case)
    assert not wrong


def test_every_kind_of_graph_is_valid_onnx(bcast):
    suite = """[[cases]]
    ops = "all"
    types = "all"
    shapes = ["1x2x2x2/1x2x2x2", "1x2x2x2/1x2x1x1", "1x2x2x2/1x2x2x2/1x2x1x1"]
    sources = ["input", "const", "conv", "matmul", "batchnorm", "layernorm", "mean", "l2"]
    after = ["nothing", "relu", "concat", "add", "mul"]
    """
    kinds = {}
    for case in bcast("list", bcast.write("kinds.toml", suite)).split():
        op, type_name, *parts = case.split("/")
        kinds[op, type_name] = case
        for part in parts:
            kinds[type_name, part.split(":")[0]] = case
    assert ("fmod", "f32") in kinds and ("f16", "conv") in kinds
    for line in tool(f"case {case}" for case in set(kinds.values())):
        onnx.checker.check_model(onnx.load_from_string(bytes.fromhex(line.split()[1])), full_check=True)
    # The checker cannot see this one, which only the text of Mod's schema rules out.
    assert ("fmod", "i32") not in kinds


def test_against_onnxs_node_tests():
    folders = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("*"))
    if not folders:
        pytest.skip("this onnx package has no node test data")
    lines, wanted = [], []
    for folder in folders:
        nodes = onnx.load(folder / "model.onnx").graph.node
        ops = [op for op, (name, _) in OPS.items() if len(nodes) == 1 and name == nodes[0].op_type]
        if not ops or "string" in folder.name:
            continue
        second = any(each.i == 1 or each.s == b"RIGHT" for each in nodes[0].attribute)
        *inputs, output = (
            numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob("test_data_set_0/*.pb"))
        )
        words = [word_of(each) for each in inputs]
        if ops == ["expand"]:
            words[1] = f"i64:{'x'.join(map(str, inputs[1]))}:"
        lines.append(f"apply {ops[second]} {NAMES[output.dtype]} {' '.join(words)}")
        wanted.append((folder.name, output))
    assert len(lines) > 100
    for (name, expected), word in zip(wanted, tool(lines), strict=True):
        actual = array_of(word)
        assert actual.shape == expected.shape, name
        if is_float(expected):
            np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=name)
        else:
            assert np.array_equal(actual, expected), name


def test_ops_that_are_not_elementwise_against_onnxs_node_tests():
    """Those of their tests that use no attribute or input beyond what a case has."""
    data = Path(onnx.__file__).parent / "backend/test/data/node"
    if not (data / "test_attention_4d_attn_mask").exists():
        pytest.skip("this onnx package has no node test data for opset 23")
    tests = {
        "matmul": "test_matmul_*",
        "gemm": "test_gemm_default_[mstvz]*_bias",
        "attention": "test_attention_4d_attn_mask*d",
    }
    for op, pattern in tests.items():
        folders = [folder for folder in data.glob(pattern) if "expanded" not in folder.name]
        assert folders, op
        for folder in folders:
            *inputs, expected = (
                numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob("test_data_set_0/*.pb"))
            )
            (word,) = tool([f"apply {op} f32 {' '.join(map(word_of, inputs))}"])
            assert array_of(word).shape == expected.shape, folder.name
            np.testing.assert_allclose(array_of(word), expected, rtol=1e-4, atol=1e-6, err_msg=folder.name)
    # A case fixes epsilon at 0.25, so the input is scaled to match.
    for op, name in {"layer_norm": "layer", "rms_norm": "rms"}.items():
        folder = data / f"test_{name}_normalization_4d_axis_negative_1/test_data_set_0"
        inputs = [numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob("input_*.pb"))]
        inputs[0] = inputs[0] * np.float32((0.25 / 1e-5) ** 0.5)
        (word,) = tool([f"apply {op} f32 {' '.join(map(word_of, inputs))}"])
        expected = numpy_helper.to_array(onnx.load_tensor(folder / "output_0.pb"))
        np.testing.assert_allclose(array_of(word), expected, rtol=1e-4, atol=1e-5, err_msg=op)
