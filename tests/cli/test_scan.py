"""bcast scan, on graphs built here and on the architectures that ship with ONNX."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import FAKE
from onnx import TensorProto, helper, numpy_helper


def value(name, shape=None, element=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


def node(op, inputs, output, **attributes):
    return helper.make_node(op, inputs.split(), output.split(), **{"name": output, **attributes})


def graph(nodes, inputs, output=None, **constants):
    arrays = {
        name: np.ones(each, np.float32) if isinstance(each, tuple) else np.array(each, np.int64)
        for name, each in constants.items()
    }
    tensors = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    return helper.make_graph(nodes, "graph", inputs, output or [value(nodes[-1].output[0])], tensors)


def save(bcast, body, opset=17, **fields):
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    return bcast.write(
        "model.onnx", helper.make_model(body, opset_imports=imports, ir_version=8, **fields).SerializeToString()
    )


def scan(bcast, model, *arguments, **settings):
    output = bcast("scan", model, "-t", FAKE, "-o", "out", "--expected", "expected", *arguments, **settings)
    return output, set(bcast.results())


def test_one_defective_node_among_fifty_is_named(bcast):
    target = bcast.need("opencv-4.13.0/cpu")
    names = ["x", *(f"n{i}" for i in range(51))]
    nodes = [
        node(
            "PRelu" if i == 20 else ["Add", "Mul", "Sub"][i % 3],
            f"{names[i]} {'slope' if i == 20 else 'y'}",
            names[i + 1],
        )
        for i in range(51)
    ]
    nodes[20].name = "the `<b>` | *slope*"
    model = save(bcast, graph(nodes, [value("x", [1, 4, 4]), value("y", [1, 4, 1])], slope=(4,)))
    output = bcast("scan", model, "-t", target, "-t", FAKE, status=1)
    assert re.findall(r"### (.*)", output) == ["PRelu `` the `<b>` | *slope* ``"]
    assert "(known)" in output
    assert f"Works on `{FAKE}`" in output
    assert "Defect `prelu-" in output
    assert "wrong-value" in bcast(*re.search(r"`bcast (run .*)`", output)[1].split(), status=(0, 1))


def attention():
    nodes = [
        node("Shape", "x", "shape"),
        node("Slice", "shape zero two", "leading"),
        node("Concat", "leading heads", "split_shape", axis=0),
        node("MatMul", "x w", "projected"),
        node("Add", "projected bias", "q"),
        node("Reshape", "q split_shape", "split"),
        node("Transpose", "split", "queries", perm=[0, 2, 1, 3]),
        node("Transpose", "split", "keys", perm=[0, 2, 3, 1]),
        node("MatMul", "queries keys", "scores"),
        node("Div", "scores scale", "scaled"),
        node("Where", "mask scaled scale", "masked"),
        node("Gelu", "masked", "gelu"),
        node("ReduceMean", "gelu last", "mean"),
        node("Sub", "gelu mean", "centred"),
    ]
    inputs = [value("x", ["batch", "tokens", 8]), value("mask", ["batch", 1, 1, "tokens"], TensorProto.BOOL)]
    return graph(nodes, inputs, w=(8, 8), bias=(8,), scale=(), zero=[0], two=[2], heads=[2, 4], last=[-1])


def test_attention_with_symbolic_extents_and_a_new_opset(bcast):
    model = save(bcast, attention(), opset=20)
    output, cases = scan(bcast, model, "--dim", "batch=3", "--dim", "tokens=5", "--save-suite", "mine.toml")
    assert cases == {
        "add/f32/matmul:3x5x8/const:8",
        "div/f32/matmul:3x2x5x5/const:scalar",
        "where/f32/3x1x1x5/3x2x5x5/const:scalar",
        "sub/f32/3x2x5x5/3x2x5x1",
        "matmul/f32/3x5x8/const:8x8",
        "matmul/f32/3x2x5x4/3x2x4x5",
    }
    assert "6 broadcasting nodes, of which 0 could not be checked" in output
    assert set(bcast("list", "mine.toml").split()) == cases
    bcast.fake("mine.toml", faults="wrong@sub", status=1)
    bcast.bless(faults="wrong@sub")
    bcast.fake("mine.toml", faults="wrong@sub")
    output, cases = scan(bcast, save(bcast, attention(), opset=99), "--dim", "tokens=5")
    assert "batch was tried as 1 and as 2" in output
    assert {"sub/f32/1x2x5x5/1x2x5x1", "sub/f32/2x2x5x5/2x2x5x1"} < cases
    assert "did you mean 'batch'" in bcast("scan", model, "--dim", "btach=1", status=2)


def test_a_detection_head(bcast):
    nodes = [
        node("Conv", "x w", "conv"),
        node("Sigmoid", "conv", "gate"),
        node("Mul", "conv gate", "silu"),
        node("Reshape", "silu cells", "boxes"),
        node("Split", "boxes", "xy wh", axis=4),
        node("Add", "xy grid", "moved"),
        node("Mul", "moved stride", "centres"),
        node("Pow", "wh stride", "squared"),
        node("Mul", "squared anchors", "sizes"),
    ]
    body = graph(
        nodes,
        [value("x", [1, 3, 6, 5])],
        w=(12, 3, 1, 1),
        cells=[1, 3, 6, 5, 4],
        grid=(1, 1, 6, 5, 2),
        stride=(),
        anchors=(1, 3, 1, 1, 2),
    )
    output, cases = scan(bcast, save(bcast, body), faults="fallback@const:1x3x1x1x2", status=1)
    assert {
        "mul/f32/conv:1x12x6x5/1x12x6x5",
        "add/f32/1x3x6x5x2/const:1x1x6x5x2",
        "pow/f32/1x3x6x5x2/const:scalar",
    } < cases
    assert re.findall(r"### (.*)", output) == ["Mul `sizes`"]


def test_subgraphs_functions_and_unknown_shapes(bcast):
    branch = graph([node("Sub", "x y", "inner")], [])
    body = graph(
        [node("Max", "state y", "next")], [value("i"), value("go"), value("state")], [value("go"), value("next")]
    )
    function = helper.make_function(
        "local", "Scale", ["p", "q"], ["r"], [node("Mul", "p q", "r")], [helper.make_opsetid("", 17)]
    )
    nodes = [
        node("If", "c", "chosen", then_branch=branch, else_branch=branch),
        helper.make_node("Loop", ["", "c", "chosen"], ["looped"], body=body),
        node("Scale", "looped y", "call", domain="local"),
        node("Add", "call y", "sum"),
        node("Mystery", "x", "odd", domain="vendor"),
        node("Div", "odd y", "lost"),
    ]
    inputs = [value("x", [2, 3]), value("y", [2, 1]), value("c", [], TensorProto.BOOL)]
    output, cases = scan(
        bcast, save(bcast, graph(nodes, inputs), functions=[function]), faults="wrong@mul wrong@sub", status=1
    )
    assert cases == {f"{op}/f32/2x3/2x1" for op in ["sub", "max", "mul", "add"]}
    assert "`call > r`" in output
    assert "`chosen > then_branch > inner`" in output
    assert "Div `lost`: `the shape of operand a cannot be inferred`" in output
    assert "of which 1 could not be checked" in output
    scan(bcast, "model.onnx", status=1)


def function(name, nodes, **fields):
    imports = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, ["p", "q"], ["r"], nodes, imports, **fields)


def test_functions_are_told_apart_by_overload(bcast):
    if not hasattr(onnx.NodeProto(), "overload"):
        pytest.skip("this onnx package has no overloads")
    functions = [function("F", [node(op, "p q", "r")], overload=key) for op, key in [("Div", "one"), ("Add", "two")]]
    nodes = [
        node("F", "x y", "a", domain="local", overload="one"),
        node("F", "a y", "b", domain="local", overload="two"),
    ]
    model = save(bcast, graph(nodes, [value("x", [2, 3]), value("y", [3])]), functions=functions)
    output, cases = scan(bcast, model, faults="wrong@div", status=1)
    assert cases == {"div/f32/2x3/3", "add/f32/2x3/3"}
    assert re.findall(r"### (.*)", output) == ["Div `a > r`"]


@pytest.mark.parametrize(
    ("depth", "calls", "last", "message"),
    [
        (70, 1, "Add", None),
        (101, 1, "Add", "limit of 100 deep"),
        (30, 2, "Add", "200,000 nodes"),
        (3, 1, "F0", "circle"),
    ],
)
def test_limits_on_functions(bcast, depth, calls, last, message):
    def body(op):
        domain = "" if op == "Add" else "local"
        steps = [("p q", "t"), ("t q", "r")] if calls == 2 else [("p q", "r")]
        return [node(op, inputs, output, domain=domain) for inputs, output in steps]

    functions = [function(f"F{i}", body(f"F{i + 1}" if i + 1 < depth else last)) for i in range(depth)]
    main = graph([node("F0", "x y", "out", domain="local")], [value("x", [2, 3]), value("y", [3])])
    output = bcast("scan", save(bcast, main, functions=functions), "-t", FAKE, status=2 if message else 0)
    assert (message or "1 right") in output


def test_a_saved_suite_replaces_only_its_own_kind(bcast):
    model = save(bcast, attention(), opset=20)
    scan(bcast, model, "--save-suite", "mine.toml")
    scan(bcast, model, "--save-suite", "mine.toml", "--dim", "batch=7")
    edited = (bcast.folder / "mine.toml").read_text() + "# A note\n"
    assert "/7x" in edited
    assert "by hand" in scan(bcast, model, "--save-suite", bcast.write("mine.toml", edited), status=2)[0]
    assert (bcast.folder / "mine.toml").read_text() == edited


def test_a_slope_of_an_old_opset_is_not_judged_by_the_new_rule(bcast):
    nodes = [node("PRelu", "x channels", "each"), node("PRelu", "x shared", "all")]
    model = save(bcast, graph(nodes, [value("x", [1, 3, 4, 3])], channels=(3,), shared=(1,)), 6)
    output, cases = scan(bcast, model, status=1)
    assert cases == {"prelu/f32/1x3x4x3/const:1"}
    assert "PRelu `each`: `it broadcasts along an axis" in output


def test_a_node_too_large_for_memory_is_neither_right_nor_wrong(bcast):
    body = graph([node("Mul", "x y", "big")], [value("x", [1, 4]), value("y", [4000000, 4])])
    output, _ = scan(bcast, save(bcast, body), "--memory", 0.01, status=77)
    assert "**0 not right**, 0 right, **1 not run**" in output
    assert "Failing nodes" not in output


def test_weights_are_not_held_in_memory(bcast):
    body = graph(
        [node("Add", "x outside", "sum"), node("Gather", "table at", "row"), node("Mul", "sum row", "out")],
        [value("x", [2, 4096])],
        table=(12000, 4096),
        at=[0],
    )
    bcast.write("outside.bin", bytes(4 * 4096))
    outside = body.initializer.add(
        name="outside", data_type=TensorProto.FLOAT, dims=[4096], data_location=TensorProto.EXTERNAL
    )
    outside.external_data.add(key="location", value="outside.bin")
    model = save(bcast, body)
    process = bcast.start("scan", model, "-t", FAKE, "-o", "out")
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status) if "bcast" in status else [])])
    assert process.returncode == 0
    assert set(bcast.results()) == {"add/f32/2x4096/const:4096", "mul/f32/2x4096/const:1x4096"}
    assert 0 < peak * 1024 < os.path.getsize(bcast.folder / model)
    os.remove(bcast.folder / model)


def test_bad_models_get_a_clear_message(bcast):
    whole = (bcast.folder / save(bcast, attention())).read_bytes()
    plain = (bcast.folder / save(bcast, graph([node("Relu", "x", "y")], [value("x", [2])]))).read_bytes()
    for content, message in [
        (whole[:300], "truncated"),
        (whole[:2], "truncated"),
        (b"PK\x03\x04 a zip file", "not an ONNX model"),
        (b"", "empty"),
        (plain, "no elementwise node"),
    ]:
        assert message in bcast("scan", bcast.write("bad.onnx", content), "-t", FAKE, status=2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["densenet121", "inception_v2", "resnet50", "shufflenet"])
def test_real_architectures(bcast, name):
    model = Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx"
    if not model.exists():
        pytest.skip("this onnx package has no light models")
    count = sum(each.op_type in ("Add", "Mul", "Sum", "Gemm") for each in onnx.load(model).graph.node)
    output = bcast("scan", model, "-t", bcast.need("onnxruntime-1.24.2/cpu"))
    assert f"{count} broadcasting nodes, of which 0 could not be checked" in output
