"""bcast scan with the model's real neighbours, and --fix, on real engines."""

import re

import numpy as np
import onnx
import pytest
from conftest import BUILD
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from test_scan import node, value

OLD, NEW, RUNTIME = "opencv-4.13.0/cpu", "opencv-5.0.0/cpu", "onnxruntime-1.24.2/cpu"
HOST = ["--python", BUILD / "pythons/onnx/bin/python"]


def build(nodes, inputs, opset=17, element=TensorProto.FLOAT, **constants):
    random = np.random.default_rng(1)
    dtype = helper.tensor_dtype_to_np_dtype(element)
    arrays = {
        name: random.uniform(-1, 1, each).astype(dtype) if isinstance(each, tuple) else np.array(each)
        for name, each in constants.items()
    }
    tensors = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    inputs = [value(name, shape, element) for name, shape in inputs.items()]
    body = helper.make_graph(nodes, "graph", inputs, [value(nodes[-1].output[0], None, element)], tensors)
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return onnx.shape_inference.infer_shapes(helper.make_model(body, opset_imports=imports, ir_version=8))


def save(bcast, model, name="model.onnx"):
    return bcast.write(name, model.SerializeToString())


def conv(inputs, output, size=1):
    return node("Conv", inputs, output, kernel_shape=[size, size])


def gate(batch=1):
    nodes = [conv("x w", "wide", 3), conv("x v", "one", 3), node("Sigmoid", "one", "s"), node("Mul", "wide s", "gated")]
    return build(
        [*nodes, conv("gated u", "y")], {"x": [batch, 3, 8, 8]}, w=(16, 3, 3, 3), v=(1, 3, 3, 3), u=(4, 16, 1, 1)
    )


def failing(output):
    return re.findall(r"### (.*)", output)


def means_the_same(one, other, **shapes):
    inputs = {name: np.random.default_rng(2).uniform(-1, 1, shape).astype("f") for name, shape in shapes.items()}
    onnx.checker.check_model(other, full_check=True)
    assert (one.graph.input, one.graph.output) == (other.graph.input, other.graph.output)
    np.testing.assert_allclose(*(ReferenceEvaluator(each).run(None, inputs)[0] for each in (one, other)), 1e-5, 1e-6)


def test_a_gate_that_only_fails_in_its_place_is_named_and_mended(bcast):
    model = gate("batch")
    output = bcast("scan", save(bcast, model), "-t", bcast.need(NEW), status=1)
    assert failing(output) == ["Mul `gated`"]
    assert "The whole model is refused" in output
    assert re.search(rf"Defect `.*\n.*`{OLD}`.*`opencv-5.0.0/cpu-classic`", output)
    assert "wrong-shape" in bcast.rerun(output, status=(0, 1))

    assert "kept from being fused" in bcast("scan", "model.onnx", "-t", NEW, "--fix", "mended.onnx")
    assert "Its result agrees" in bcast("scan", "mended.onnx", "-t", NEW, "--dim", "batch=5")
    means_the_same(model, onnx.load(bcast.folder / "mended.onnx"), x=[3, 3, 8, 8])
    assert "never replaces" in bcast("scan", "model.onnx", "-t", NEW, "--fix", "./model.onnx", status=2)
    assert onnx.load(bcast.folder / "model.onnx") == model


@pytest.mark.parametrize(
    ("target", "nodes", "inputs", "constants"),
    [
        (OLD, [node("PRelu", "x c", "y")], {"x": ["n", 3, 3]}, {"c": (3,)}),
        (OLD, [node("Sum", "x b c d", "y")], {"x": [2, 1, 3], "b": [2, 3, 1], "c": [1, 3, 3], "d": [2, 3, 3]}, {}),
        (NEW, [node("MatMul", "x w", "p"), node("Add", "p c", "y")], {"x": [4, 4]}, {"w": (4, 4), "c": (4, 1)}),
        (NEW, [node("MatMul", "x w", "y")], {"x": [3, 1, 4, 5]}, {"w": (2, 5, 3)}),
    ],
)
def test_known_defects_are_mended(bcast, target, nodes, inputs, constants):
    model = build(nodes, inputs, **constants)
    output = bcast("scan", save(bcast, model), "-t", bcast.need(target), "--fix", "mended.onnx")
    assert failing(output) == [f"{nodes[-1].op_type} `y`"]
    shapes = {name: [5 if each == "n" else each for each in shape] for name, shape in inputs.items()}
    means_the_same(model, onnx.load(bcast.folder / "mended.onnx"), **shapes)


def test_a_quantised_node_is_judged(bcast):
    nodes = [
        node("QuantizeLinear", "x scale zero", "q"),
        node("QLinearMul", "q scale zero c scale zero scale zero", "product", domain="com.microsoft"),
        node("DequantizeLinear", "product scale zero", "y"),
    ]
    model = build(
        nodes, {"x": [1, 4, 6]}, scale=np.float32(0.02), zero=np.int8(0), c=np.arange(20, 50, 5, np.int8)[None]
    )
    model.graph.output[0].CopyFrom(value("y", [1, 4, 6]))
    output = bcast("scan", save(bcast, model), "-t", bcast.need(OLD), "-t", bcast.need(RUNTIME), status=1)
    assert failing(output) == ["QLinearMul `product`"]
    assert f"Works on `{RUNTIME}`" in output
    assert "computed in floats" in bcast("scan", "model.onnx", "-t", OLD, "--fix", "mended.onnx")


def test_the_type_of_an_inner_tensor_is_no_fault(bcast):
    nodes = [conv("x w", "c"), node("Mul", "c s", "m"), node("Add", "m c", "y")]
    model = build(nodes, {"x": [1, 3, 4, 4]}, element=TensorProto.FLOAT16, w=(4, 3, 1, 1), s=(1, 4, 1, 1))
    assert "**0 not right**, 2 right" in bcast("scan", save(bcast, model), "-t", bcast.need(NEW))


def test_a_refusal_that_is_not_of_broadcasting_is_no_pass(bcast):
    nodes = [node("Add", "x c", "a"), node("Det", "a", "d"), node("Mul", "d k", "y")]
    model = save(bcast, build(nodes, {"x": [2, 3, 4, 4]}, c=(3, 1, 1), k=(1, 3)))
    output = bcast("scan", model, "-t", bcast.need(OLD), "--fix", "mended.onnx", status=1)
    assert "**0 not right**, 2 right" in output
    assert "at Det `d`, which is not a matter of broadcasting" in output
    assert not (bcast.folder / "mended.onnx").exists()


PLANTED = """
import os, numpy as np, onnx, onnx.reference
NAME, VERSION = "planted", "1"
OP = os.environ["PLANTED"]

def load(model, device):
    parsed = onnx.load_from_string(model)
    evaluator = onnx.reference.ReferenceEvaluator(parsed)
    for each in evaluator.rt_nodes_:
        if each.onnx_node.op_type == OP:
            each._run = spoiled(each._run)
    return lambda inputs: evaluator.run(None, inputs)

def spoiled(right):
    def run(*inputs, **attributes):
        result = right(*inputs, **attributes)[0]
        return ((result * (1.5 if np.abs(inputs[0]).max() > 500 else 1)).astype(result.dtype),)
    return run
"""


def every_kind_of_node():
    nodes = [
        node("Add", "x c", "Add"),
        node("MatMul", "Add w", "MatMul"),
        node("Abs", "MatMul", "Abs"),
        node("Attention", "Abs k k mask", "Attention", scale=0.001),
        node("Add", "Attention Abs", "again"),
        node("LayerNormalization", "again s c", "LayerNormalization", axis=2),
        node("RMSNormalization", "again s", "RMSNormalization"),
        node("Sum", "again LayerNormalization RMSNormalization", "Sum"),
        node("Flatten", "Sum", "flat", axis=2),
        node("Gemm", "flat g b", "Gemm", transB=1, alpha=0.5, beta=2.0),
    ]
    shapes = {"c": (3, 1), "w": (2, 4, 4), "k": (1, 2, 5, 4), "mask": (3, 5), "s": (4,), "g": (6, 12), "b": (2, 1)}
    model = build(nodes, {"x": [1, 2, 3, 4]}, opset=23, **shapes)
    model.ir_version = 11
    return model


@pytest.mark.parametrize("op", ["MatMul", "Attention", "LayerNormalization", "RMSNormalization", "Sum", "Gemm", "Abs"])
def test_a_fault_that_needs_the_users_values_is_laid_to_its_node(bcast, op):
    bcast.need(RUNTIME)
    adapter = ["--adapter", bcast.write("planted.py", PLANTED), *HOST]
    model = save(bcast, every_kind_of_node())
    # In the type and the layout that NumPy happens to give.
    np.save(bcast.folder / "x.npy", np.asfortranarray(np.random.default_rng(3).uniform(-4000, 4000, [1, 2, 3, 4])))
    output = bcast("scan", model, *adapter, "--input", "x=x.npy", PLANTED=op, status=1)
    assert failing(output) == ([] if op == "Abs" else [f"{op} `{op}`"])
    if op == "Abs":
        assert "first part at Abs `Abs`" in output
        assert "8 right. The whole model runs" in bcast("scan", model, *adapter, PLANTED=op)


def test_shapes_that_cannot_be_inferred_are_taken_from_a_run(bcast):
    nodes = [node("Transpose", "pairs", "turned"), node("Reshape", "turned flat", "pads"), node("Pad", "x pads", "p")]
    model = build([*nodes, node("Add", "p c", "y")], {"x": [2, 3]}, pairs=[[0, 0], [1, 1]], flat=[-1], c=(5,))
    del model.graph.value_info[:]
    assert "of which 0 could not" in bcast("scan", save(bcast, model), "-t", bcast.need(RUNTIME))


def test_a_sound_engine_is_not_blamed_for_what_scan_chose(bcast):
    def scan(model, **settings):
        return bcast("scan", save(bcast, model), "-t", bcast.need(RUNTIME), **settings)

    add = node("Add", "x c", "a")
    scan(build([node("Div", "x y", "z")], {"x": [2, 3, 4], "y": [3, 4]}, element=TensorProto.INT64))
    scan(build([node("Sum", "x c d", "y")], {"x": [2, 3]}, c=np.float32([-1e9]), d=np.float32([1e9])))
    pool = node("MaxPool", "a", "y", kernel_shape=[2, 2], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1)
    pooled = build([add, pool], {"x": [1, 2, 5, 5]}, c=(2, 1, 1))
    pooled.graph.output[0].CopyFrom(value("y"))
    scan(pooled)
    listed = build([add], {"x": [2, 3]}, c=(3,))
    listed.graph.node.append(node("SequenceConstruct", "a", "y"))
    listed.graph.output[0].CopyFrom(helper.make_tensor_sequence_value_info("y", TensorProto.FLOAT, None))
    scan(listed)
    cache = [node("Concat", "x x", "both", axis=1), node("Mul", "both mask", "y")]
    assert "set others with --dim" in scan(build(cache, {"x": [1, "past"], "mask": [1, "total"]}), status=2)
    einsum = node("Einsum", "a a", "y", equation="...i,...i->...i")
    assert "- Einsum `y`" in scan(build([add, einsum], {"x": [2, 3]}, c=(3,)), status=1)


def test_external_weights_stay_external_and_inside_the_folder(bcast):
    bcast.need(RUNTIME)
    nodes = [node("Transpose", "x", "t"), node("MatMul", "t v", "y")]
    model = build(nodes, {"x": [2000, 3]}, v=(2000,))
    (bcast.folder / "in").mkdir()
    onnx.save(model, bcast.folder / "in/model.onnx", save_as_external_data=True, location="weights.bin")
    assert failing(bcast("scan", "in/model.onnx", "-t", RUNTIME, "--fix", "to/mended.onnx")) == ["MatMul `y`"]
    assert (bcast.folder / "to/mended.onnx").stat().st_size < 2000
    means_the_same(*(onnx.load(bcast.folder / each) for each in ["in/model.onnx", "to/mended.onnx"]), x=[2000, 3])

    outline = onnx.load(bcast.folder / "in/model.onnx", load_external_data=False)
    (bcast.folder / "in/link.bin").symlink_to("../to/weights.bin")
    bcast.write("in/short.bin", b"1234")
    for location, message in [
        ("gone.bin", "are missing"),
        ("short.bin", "past the end"),
        ("../to/weights.bin", "outside the model's folder"),
        (str(bcast.folder / "to/weights.bin"), "outside the model's folder"),
        ("link.bin", "outside the model's folder"),
    ]:
        outline.graph.initializer[0].external_data[0].value = location
        assert message in bcast("scan", save(bcast, outline, "in/bad.onnx"), "-t", RUNTIME, status=2)


def test_inputs_that_do_not_fit_are_refused(bcast):
    model = save(bcast, gate("batch"))
    np.save(bcast.folder / "wrong.npy", np.zeros([1, 3, 8, 9]))
    np.save(bcast.folder / "right.npy", np.zeros([4, 3, 8, 8], ">f4"))
    np.savez(bcast.folder / "both.npz", x=np.zeros(1))
    bcast.write("cut.npy", (bcast.folder / "right.npy").read_bytes()[:-4])
    for arguments, message in [
        (["x=wrong.npy"], "has shape 1x3x8x9, and the input x has [batch=1,3,8,8]"),
        (["x=right.npy", "--dim", "batch=2"], "[batch=2,3,8,8]"),
        (["z=right.npy"], "unknown input 'z'"),
        (["x=both.npz"], "is an archive"),
        (["x=cut.npy"], "truncated"),
        (["right.npy"], "expected NAME=FILE.npy"),
    ]:
        assert message in bcast("scan", model, "-t", bcast.need(RUNTIME), "--input", *arguments, status=2)
    assert "was tried as" not in bcast("scan", model, "-t", RUNTIME, "--input", "x=right.npy")


ON_A_DEVICE = """
import os, numpy as np, onnx, onnx.reference
NAME, VERSION, DEVICES = "planted", "1", ["npu"]
FAULT = os.environ["PLANTED"]

def load(model, device):
    evaluator = onnx.reference.ReferenceEvaluator(model)
    if FAULT == "refuses cases" and "out" in evaluator.output_names:
        raise ValueError("refused")
    ops = {each.op_type for each in onnx.load_from_string(model).graph.node}
    if FAULT == "refuses a cut" and "Abs" in ops and "Cast" not in ops:
        raise ValueError("refused")
    def run(inputs):
        outputs = evaluator.run(None, inputs)
        is_spoiled = FAULT == "complex" and evaluator.output_names == ["y"]
        return [each.astype(np.complex64) for each in outputs] if is_spoiled else outputs
    run.device = device
    return run
"""


@pytest.mark.parametrize(
    ("fault", "status", "text"),
    [("none", 0, "1 right"), ("refuses cases", 1, "**unproved**"), ("complex", 1, "gives a wrong result")],
)
def test_right_values_in_place_are_not_enough(bcast, fault, status, text):
    bcast.need(RUNTIME)
    model = save(bcast, build([node("Add", "x c", "a"), node("Abs", "a", "y")], {"x": [2, 3]}, c=(3,)))
    adapter = ["--adapter", bcast.write("planted.py", ON_A_DEVICE), *HOST]
    assert text in bcast("scan", model, *adapter, PLANTED=fault, status=status)


def test_arithmetic_on_extents_is_not_right_unless_the_model_ran(bcast):
    nodes = [node("Add", "x c", "a"), node("Mul", "extents one", "shape"), node("Reshape", "a shape", "y")]
    model = save(bcast, build(nodes, {"x": [2, 3]}, c=(3,), extents=[3, 2], one=[1]))
    assert "2 right" in bcast("scan", model, "-t", bcast.need(RUNTIME))
    assert "- Mul `shape`" in bcast("scan", model, "-t", bcast.need("ggml-0.12.0/cpu"), status=1)
    assert "2 right" in bcast("scan", model, "--adapter", bcast.write("planted.py", ON_A_DEVICE), *HOST, PLANTED="none")


def test_arithmetic_on_extents_in_a_branch_is_not_known_to_have_run(bcast):
    def branch(name):
        return helper.make_graph([node("Mul", "extents one", name)], name, [], [value(name, [2], TensorProto.INT64)])

    choice = node("If", "flag", "shape", then_branch=branch("taken"), else_branch=branch("passed"))
    nodes = [node("Add", "x c", "a"), choice, node("Reshape", "a shape", "y")]
    model = build(nodes, {"x": [2, 3]}, c=(3,), extents=[3, 2], one=[1], flag=True)
    assert re.search(r"- Mul `.*passed`", bcast("scan", save(bcast, model), "-t", bcast.need(RUNTIME), status=1))


def test_a_product_that_has_no_case_is_not_proved_to_run_on_a_device(bcast):
    nodes = [node("Cast", "x", "q", to=TensorProto.UINT8), node("MatMulInteger", "q w", "p")]
    model = build([*nodes, node("Cast", "p", "y", to=TensorProto.FLOAT)], {"x": [2, 3]}, w=np.ones([3, 4], np.uint8))
    assert "1 right" in bcast("scan", save(bcast, model), "-t", bcast.need(RUNTIME))
    adapter = ["--adapter", bcast.write("planted.py", ON_A_DEVICE), *HOST]
    assert "**unproved**" in bcast("scan", "model.onnx", *adapter, PLANTED="none", status=1)


def test_an_output_of_strings_does_not_keep_the_others_from_being_compared(bcast):
    bcast.need(RUNTIME)
    nodes = [node("Add", "x c", "a"), node("Cast", "a", "text", to=TensorProto.STRING), node("Abs", "a", "y")]
    model = build(nodes, {"x": [2, 3]}, c=np.float32([600, 700, 800]))
    model.graph.output.append(value("text", [2, 3], TensorProto.STRING))
    adapter = ["--adapter", bcast.write("planted.py", PLANTED), *HOST]
    assert "first part at Abs `y`" in bcast("scan", save(bcast, model), *adapter, PLANTED="Abs", status=1)
    assert "Its result agrees" in bcast("scan", "model.onnx", *adapter, PLANTED="none")


def test_a_model_with_an_output_of_strings_is_not_called_refused_for_a_cut_of_it(bcast):
    bcast.need(RUNTIME)
    nodes = [node("Add", "x c", "a"), node("Cast", "a", "text", to=TensorProto.STRING), node("Abs", "a", "y")]
    model = build(nodes, {"x": [2, 3]}, c=(3,))
    model.graph.output.append(value("text", [2, 3], TensorProto.STRING))
    adapter = ["--adapter", bcast.write("planted.py", ON_A_DEVICE), *HOST]
    output = bcast("scan", save(bcast, model), *adapter, PLANTED="refuses a cut")
    assert "The whole model runs" in output
    assert "Its result agrees" not in output
