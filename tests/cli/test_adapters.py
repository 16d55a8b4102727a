"""Engines and optimisers that are driven from Python, and the export of cases."""

import json
import re
import shutil
import sys

import numpy as np
import onnx
import pytest
from conftest import BUILD, ROOT, shell
from onnx.reference import ReferenceEvaluator

EXAMPLE = ROOT / "examples/adapter/my_engine.py"
TARGET = "mine-1.0/cpu"
FEW = "ops = ['add', 'sub']\nranks = [1, 2]\nextents = [2, 3]"


def python_of(name):
    python = BUILD / "pythons" / name / "bin/python"
    if not python.exists():
        pytest.skip(f"there is no environment for {name}")
    return python


def mine(bcast, body="pass", top="", result="[a + b if b'Add' in model else a - b]"):
    """An engine of two ops, which does `body` in each run."""
    text = f"""import os, sys, time
import numpy as np
NAME, VERSION = "mine", "1.0"
{top}
def load(model, device):
    def run(inputs):
        a, b = inputs["a"], inputs["b"]
        odd = b"Add" in model and a.shape == (2, 3) and b.shape == (2, 1)
        {body}
        return {result}
    return run
"""
    bcast.write("few.toml", f"[[cases]]\n{FEW}")
    return ["--adapter", bcast.write("my dir/mine.py", text), "--python", sys.executable]


def run(bcast, adapter, *arguments, **settings):
    return bcast("run", "few.toml", *adapter, "-o", "out", "--expected", "expected", *arguments, **settings)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("if odd: os.abort()", "crash"),
        ("if odd: sys.exit(0)", "crash"),
        ("while odd: print('again')", "timeout"),
        ("if odd: raise ValueError('no \\udcff\\n')", "runtime-error"),
        ("if odd: raise NotImplementedError", "unsupported"),
        ("if odd: b = b[::-1]", "wrong-value"),
        ("if odd: a = a.astype(complex)", "wrong-type"),
    ],
)
def test_a_fault_costs_one_case_and_no_import(bcast, body, status):
    adapter = mine(bcast, body, "open('imports', 'a').write('.')")
    run(bcast, adapter, "--timeout", 0.5, "--filter", "op is add", "-j", 1, status=1)
    assert bcast.failures(TARGET) == {"add/f32/2x3/2x1": status}
    assert status == "timeout" or len((bcast.folder / "imports").read_text()) <= 3


def test_an_adapter_goes_through_the_gate_and_gets_a_ticket(bcast):
    adapter = mine(bcast, "if b.shape == (2, 1): b = b[::-1]")
    output = run(bcast, adapter, status=1)
    assert "wrong-value" in bcast.rerun(output, status=1)
    assert "add --adapter" in bcast("confirm", "out", status=2)
    assert "UNCONFIRMED" not in bcast("confirm", "out", *adapter)
    assert "not repeated" not in bcast("bless", "out", "--expected", "expected", *adapter)
    assert "Gate passed" in run(bcast, adapter)

    bcast("repro", "add/f32/2x3/2x1", *adapter, "-o", "ticket")
    assert "```python" in (bcast.folder / "ticket/bug-report.md").read_text()
    assert "wrong value" in shell(bcast.folder / "ticket/run.sh", status=1)
    mine(bcast)
    assert "right" in shell(bcast.folder / "ticket/run.sh")
    assert "wrong value" in shell(sys.executable, bcast.folder / "ticket/repro.py", status=1)
    assert "unexpected pass" in run(bcast, adapter, status=1)


def test_threads_of_an_adapter_are_not_lost_to_a_fork(bcast):
    pool = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)"
    for top in [pool, pool + "\npool.submit(int).result()"]:
        run(bcast, mine(bcast, "pool.submit(int).result()", top), "--timeout", 2)


def test_an_adapter_may_spawn_processes_and_have_any_version(bcast):
    top = "import multiprocessing\nVERSION = 'main'\nNAME = 'my-own'\ndef add(a, b): return a + b"
    adapter = mine(
        bcast, "with multiprocessing.get_context('spawn').Pool(1) as p: c = p.apply(add, (a, b))", top, "[c]"
    )
    assert "my-own-main/cpu: 1 pass" in bcast("run", "--case", "add/f32/2x3/3", *adapter)


@pytest.mark.parametrize(("device", "status"), [("None", "unproved"), ("'cpu'", "fallback"), ("device", "pass")])
def test_a_device_must_be_proved(bcast, device, status):
    run(bcast, mine(bcast, f"run.device = {device}", "DEVICES = ['npu']"), status=int(status != "pass"))
    assert set(bcast.counts("mine-1.0/npu")) == {status}


@pytest.mark.parametrize(
    ("parts", "status", "message"),
    [
        ({"top": "import no_such_package"}, 77, "line 4: .* has no package 'no_such_package'"),
        ({"body": "import no_such_package"}, 2, "line 9: .* has no package 'no_such_package'"),
        ({"top": "def ("}, 2, "SyntaxError.*line 4"),
        ({"top": "del VERSION"}, 2, "does not define VERSION"),
        ({"top": "NAME = '../up'"}, 2, "NAME must be text"),
        ({"top": "DEVICES = 'cpu'"}, 2, "DEVICES must be a list"),
        ({"top": "transform = bytes"}, 2, "either load"),
        ({"top": "os.abort()"}, 2, "ended with status 134"),
        ({"body": "np.ad(a, b)"}, 2, "line 9: AttributeError"),
        ({"body": "if odd: misspelt"}, 2, "line 9: NameError"),
        ({"body": "open('gone.so')"}, 2, "FileNotFoundError"),
        ({"body": "raise RuntimeError('install it') from ModuleNotFoundError('gone')"}, 2, "install it"),
        ({"result": "a + b"}, 2, "must give a list of 1 NumPy array.* type ndarray"),
        ({"result": "[(a + b).tolist()]"}, 2, "a list with a value of type list"),
        ({"result": "[]"}, 2, "a list of 0"),
    ],
)
def test_a_mistake_of_the_adapter_is_not_laid_to_the_engine(bcast, parts, status, message):
    (bcast.folder / "expected").mkdir()
    output = run(bcast, mine(bcast, **parts), status=status)
    assert len(output.splitlines()) == 1
    assert re.search(message, output)
    assert not list(bcast.folder.glob("out/*/*/results.csv"))


def test_what_names_no_adapter_is_refused(bcast):
    assert "no interpreter" in bcast("run", "--adapter", EXAMPLE, "--python", "gone/python", status=2)
    assert "no adapter file" in bcast("run", "--adapter", "gone.py", status=2)
    assert "one of backend, cv2, jax" in bcast("run", "--adapter", "tvm", status=2)
    assert "goes with --adapter" in bcast("run", "--python", sys.executable, status=2)


def test_an_optimiser_is_not_blamed_for_the_runtime(bcast):
    text = 'NAME, VERSION = "my-pass", "1"\r\ndef transform(model):\r\n'
    text += '    return model.replace(b"Sub", b"Add").replace(b"Div", b"Odd")\r\n'
    adapter = ["--adapter", bcast.write("pass.py", "\ufeff" + text), "--python", python_of("onnx")]
    statuses = {
        "add/f32/2x3/const:3": "pass",
        "sub/f32/2x3/const:3": "wrong-value",
        "div/f32/2x3/const:3": "runtime-error",
        "prelu/f32/4x17/const:4x17/special=inf": "not-applicable",
        "where/u16/2x3/2x3/2x3": "not-applicable",
    }
    bcast("run", "--cases", bcast.write("ids", "\n".join(statuses)), *adapter, "-o", "out", status=1)
    assert {case: row["status"] for case, row in bcast.results("my-pass-1/cpu").items()} == statuses
    bcast("repro", "sub/f32/2x3/const:3", *adapter, "-o", "ticket")
    assert "wrong value" in shell(bcast.folder / "ticket/run.sh", status=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("adapter", "python", "arguments"),
    [
        ("onnxslim", "onnx", ["--case", "add/f32/conv:1x4x4x4/const:4x1"]),
        ("onnxscript", "onnx", ["rewrites"]),
        ("backend:onnxruntime.backend", "onnx", []),
        ("torch", "torch", ["witnesses"]),
        ("torch", "torch", ["-t", "torch-2.12.1/cpu-compiled", "--filter", "op is sub and type is f32"]),
        ("jax", "jax", []),
    ],
)
def test_shipped_adapters_do_as_expected(bcast, adapter, python, arguments):
    output = bcast("run", "smoke", *arguments, "--adapter", adapter, "--python", python_of(python))
    assert "Gate passed" in output
    assert "no expected file" not in output


@pytest.mark.parametrize(
    ("adapter", "python", "own", "native"),
    [
        ("onnxruntime", "onnx", "onnxruntime-1.24.2+python/cpu", "onnxruntime-1.24.2/cpu"),
        ("cv2", "cv2", "cv2-5.0.0/cpu", "opencv-5.0.0/cpu"),
    ],
)
def test_adapters_agree_with_the_native_runners(bcast, adapter, python, own, native):
    bcast("run", "smoke", "--adapter", adapter, "--python", python_of(python), "-o", "out")
    bcast("run", "smoke", "-t", bcast.need(native), "-o", "out")
    assert bcast.counts(own)["pass"] > 1500
    assert bcast.failures(own) == bcast.failures(native)


@pytest.mark.slow
def test_webgpu_is_a_real_second_device(bcast):
    target = bcast.need("onnxruntime-1.31.1/webgpu")
    bcast("run", "smoke", "-t", target, "-o", "out")
    assert min(bcast.counts(target)[each] for each in ["pass", "fallback"]) > 500


@pytest.mark.slow
def test_the_example_runs_from_an_installed_copy_in_a_new_environment(bcast):
    prefix = bcast.folder / "a prefix"
    shell("cmake", "--install", BUILD, "--prefix", prefix)
    # The packages are copied in, since the tests may have no index to install from.
    shell(python_of("onnx"), "-m", "venv", "--without-pip", bcast.folder / ".venv")
    packages = next((BUILD / "pythons/onnx").glob("lib/python3.??/site-packages"))
    for name in ["numpy*", "onnx", "onnx-*", "google", "ml_dtypes*", "typing_extensions*"]:
        for package in packages.glob(name):
            (next(bcast.folder.glob(".venv/lib/*/site-packages")) / package.name).symlink_to(package)
    shutil.copy(prefix / "share/doc/bcast/examples/adapter/my_engine.py", bcast.folder)
    assert EXAMPLE.read_text() in (ROOT / "docs/adapters.md").read_text()
    command = ["run", "grid-onnx", "--adapter", "my_engine.py", "--python", ".venv/bin/python"]
    assert "3,844 pass" in shell(prefix / "bin/bcast", *command, cwd=bcast.folder)

    bcast.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 4.4)\nproject(mine CXX)\nfind_package(bcast REQUIRED)\nenable_testing()\n"
        "bcast_add_tests(ADAPTER my_engine.py PYTHON .venv/bin/python EXPECTED expected SUITES grid-onnx)\n",
    )
    shell("cmake", "-S", bcast.folder, "-B", bcast.folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output = shell("ctest", "--test-dir", bcast.folder / "build", "-L", "broadcast")
    assert re.search(r"my_engine-1.0/cpu/grid-onnx/sub \.* +Passed", output)
    shutil.rmtree(prefix)


def test_a_hunt_takes_an_adapter(bcast):
    adapter = ["--adapter", "onnxscript", "--python", python_of("onnx")]
    assert " pass" in bcast("hunt", *adapter, "--seconds", 0.1, status=(0, 1))


def test_exported_cases_pass_on_the_onnx_evaluator(bcast):
    ids = [
        "greater/f32/2x3/const:3",
        "add/f32/conv:1x2x2x2/const:2x1x1",
        "expand/i32/3x1/2x1x4",
        "mul/f32/2x3/3/runs=2",
    ]
    others = ["add/f32/2x3/2x4", "add/f32/2x3/3/opt=off"]
    output = bcast("export", "--cases", bcast.write("ids", "\n".join(ids + others)), "--out", "cases")
    assert "Wrote 4 cases" in output
    assert output.count("Left out 1 case") == 2
    seen = set()
    for folder in (bcast.folder / "cases").iterdir():
        data = json.loads((folder / "data.json").read_text())
        onnx.checker.check_model(folder / "model.onnx", full_check=True)
        for run_folder in folder.glob("test_data_set_*"):
            tensors = [onnx.load_tensor(str(file)) for file in sorted(run_folder.iterdir())]
            arrays = {each.name: onnx.numpy_helper.to_array(each) for each in tensors}
            right = arrays.pop("out")
            [given] = ReferenceEvaluator(str(folder / "model.onnx")).run(None, arrays)
            np.testing.assert_allclose(given, right, data["rtol"], data["atol"])
            seen.add(data["case"])
    assert seen == set(ids)
    assert "is not empty" in bcast("export", "smoke", "--out", "cases", status=2)
