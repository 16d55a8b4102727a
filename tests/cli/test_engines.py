"""Real releases. ctest -L broadcast runs the standard suite on the current ones."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, installed_trees

pytestmark = pytest.mark.slow

OLDER = ["4.6.0", "4.7.0", "4.8.1", "4.9.0", "4.10.0", "4.11.0", "4.12.0"]
RELEASES = [*OLDER, "4.13.0", "5.0.0"]


@pytest.mark.parametrize(
    ("release", "counts"),
    [
        ("4.6.0", {"unsupported": 3844}),
        ("4.7.0", {"runtime-error": 1024, "wrong-value": 1114, "pass": 1706}),
        *[(release, {"wrong-value": 1602, "pass": 2242}) for release in RELEASES[2:5]],
        *[(release, {"pass": 3844}) for release in RELEASES[5:]],
    ],
)
def test_the_grid_gives_the_figures_of_an_independent_probe(bcast, release, counts):
    target = bcast.need(f"opencv-{release}/cpu")
    bcast("run", "grid", "-t", target, "-o", "out", status=77 if release == "4.6.0" else 0)
    assert bcast.counts(target) == counts


def test_cuda(bcast):
    ready = [
        line.split()[0]
        for line in bcast("targets").splitlines()
        if "/cuda " in line and "ready" in line and "4.10.0" in line
    ]
    if not ready:
        pytest.skip("needs OpenCV 4.10.0 with CUDA, and a GPU")
    cases = {"pow/f32/2x3/2x1": "fallback", "sum/f32/1x1/1x1/1x5x7/via=layer": "runtime-error"}
    for target in [ready[0], ready[0] + "-fp16"]:
        bcast("run", "grid", *(f"--case={case}" for case in cases), "-t", target, "-o", "out", status=(0, 1))
        assert bcast.failures(target) == cases


@pytest.mark.parametrize(
    ("target", "suites"),
    [
        *[(f"opencv-{release}/cpu", ["grid-onnx", "smoke"]) for release in OLDER],
        ("ggml-0.12.0/cpu", ["smoke", "ggml"]),
        ("ggml-0.12.0/vulkan", ["smoke", "ggml"]),
        ("openvino-2026.2.1/cpu", ["smoke"]),
    ],
)
def test_results_are_as_expected(bcast, target, suites):
    if "cannot run here" in (output := bcast("run", *suites, "-t", bcast.need(target), status=(0, 77))):
        pytest.skip(output)
    assert "Gate passed" in output


DEFECTS = [
    ("sum/f32/2x1/2x1x2", RELEASES[1:5], "wrong-value"),
    ("sum/f32/1x2/1x2/1x2", ["4.11.0", "4.12.0"], "wrong-value"),
    ("expand/f32/3x1/const:4x3x2", ["4.7.0", "4.8.1"], "runtime-error"),
    ("add/f32/2/2x2", RELEASES[1:8], "wrong-value"),
    ("prelu/f32/1x2x2/const:2", RELEASES[1:], "wrong-value"),
    ("add/f32/1x2/1x3", ["5.0.0"], "accepted-invalid"),
    ("add/f32/conv:1x2x1x2/conv:1x2x1x1", ["5.0.0"], "runtime-error"),
]


@pytest.mark.parametrize(("case", "releases", "status"), DEFECTS)
def test_standard_finds_known_defects(bcast, case, releases, status):
    assert bcast("list", "--filter", f"case is {case}").split() == [case]
    for release in releases:
        target = bcast.need(f"opencv-{release}/cpu")
        bcast("run", "--case", case, "-t", target, "-o", "out")
        assert bcast.failures(target) == {case: status}


@pytest.mark.parametrize(
    "target",
    [
        *[f"opencv-{release}/cpu" for release in RELEASES],
        "opencv-5.0.0/cpu-classic",
        "openvino-2026.2.1/cpu",
    ],
)
def test_sharing_changes_no_verdict(bcast, target):
    # Neighbours in a suite are of one op and type, and only such cases share a net.
    cases = ["grid", "smoke", "--shard", "1/7"]
    if target.startswith("openvino"):
        cases = ["smoke", "--filter", "op is div"]
    for out, options in {"shared": [], "alone": ["--isolate"]}.items():
        bcast("run", *cases, "-t", bcast.need(target), "-o", out, *options)
    assert bcast.failures(target, "shared") == bcast.failures(target, "alone")
    # It is refused unless the target does share.
    bcast("run", "--company", "div/f32/2x3/2x3+div/f32/2x4/2x4", "-t", target, status=(0, 1))


def test_fallback_is_seen_on_opencvs_openvino_target(bcast):
    target = bcast.need("opencv-4.13.0/openvino")
    bcast("run", "--case=add/f32/2x3/1x3", "--case=sub/f32/2x3/1x3", "-t", target, "-o", "out", status=(0, 1))
    assert bcast.failures(target) == {"sub/f32/2x3/1x3": "fallback"}


def test_opencl_needs_a_launch(bcast):
    target = bcast.need("opencv-4.6.0/opencl")
    cases = ["--case=sum/f32/1x4x2x2/1x4x2x2", "--case=max/f32/2x3/2x3"]
    # The Conv launches a kernel in both, and it must not stand in for Max.
    cases += ["--case=sum/f32/conv:1x4x2x2/1x4x2x2/opt=off", "--case=max/f32/conv:1x3x1x1/1x3x1x1"]
    if "cannot run here" in (
        output := bcast("run", *cases, "-t", target, "-o", "out", OPENCV_OPENCL_DEVICE=":CPU:", status=(0, 1, 77))
    ):
        pytest.skip(output)
    assert [(row["status"], row["kernel"] != "") for row in bcast.results(target).values()] == [
        ("pass", True),
        ("fallback", False),
    ] * 2


@pytest.mark.parametrize(
    ("target", "case", "shrunk", "said"),
    [
        ("opencv-4.6.0/cpu", "add/f32/2x3/3x1x1", None, "wrong shape"),
        ("opencv-4.10.0/cpu", "sum/f32/5x3x1x4/1x3x6x4/via=layer", None, "wrong value"),
        ("opencv-5.0.0/cpu", "prelu/f32/4x3x3/const:3/threads=2", "prelu/f32/2x1/const:2x1", "wrong value"),
        ("onnxruntime-1.24.2/cpu", "max/i64/3x4x1/1x5/beyond=32", None, "wrong value"),
        ("ggml-0.12.0/cpu", "mul/f32/6x4/f16:1x4", "add/f32/1x1/f16:1x1", "unsupported types"),
        ("openvino-2026.2.1/cpu", "add/i64/2/2/beyond=32", None, "wrong value"),
    ],
)
def test_a_reproducer_stands_alone_and_fails(bcast, target, case, shrunk, said):
    output = bcast("repro", case, "-t", bcast.need(target), "-o", "a repro")
    assert shrunk is None or f"\n{shrunk} " in output
    folder = bcast.folder / "a repro"
    assert {"model.onnx", "bug-report.md", "test_data_set_0"} <= {path.name for path in folder.iterdir()}
    assert str(BUILD) not in (folder / "run.sh").read_text()
    result = subprocess.run(
        [folder / "run.sh"], capture_output=True, text=True, env={"PATH": "/usr/bin:/bin", "GGML_NO_BACKTRACE": "1"}
    )
    assert result.returncode == 1
    assert said in result.stdout + result.stderr
    assert len((folder / "repro.cpp").read_text().splitlines()) < 60


def test_a_reproducer_suits_git_bisect(bcast):
    target = bcast.need("opencv-5.0.0/cpu")
    bcast.need("opencv-4.13.0/cpu")
    bcast("run", "--case", "add/f32/matmul:3x3/const:3x1", "-t", target)
    defect = bcast.results(target, "results-cases")["add/f32/matmul:3x3/const:3x1"]["defect"]
    bcast("repro", defect, "-t", target, "-o", "repro")
    ticket = (bcast.folder / "repro/bug-report.md").read_text()
    assert ticket.startswith("# Add after MatMul reads its constant with the wrong strides")
    assert re.search(r"Releases that are right: .*4\.13\.0", ticket)
    assert "- Works: `add/f32/2x2/const:2x1`, without the MatMul" in ticket
    script = bcast.folder / "repro/run.sh"
    assert subprocess.run([script]).returncode == 1
    assert subprocess.run([script], env={**os.environ, "CXX": "false"}).returncode == 125
    trees = installed_trees()
    text = script.read_text().replace(trees["opencv-5.0.0"], trees["opencv-4.13.0"])
    script.write_text(text.replace("opencv5", "opencv4"))
    assert subprocess.run([script]).returncode == 0


def test_a_memory_checker_decides_verdicts(bcast):
    # The value that is read from freed memory is never used, so only the checker can see the fault.
    cases = ["--case=add/f32/2/2", "--case=add/f32/3/3", "--case=add/f32/4/4"]
    bcast.fake(*cases, faults="peek@/3/")
    output = bcast.fake(*cases, "--wrap", "valgrind --trace-children=yes", faults="peek@/3/", status=1)
    assert "Invalid read" in output
    assert bcast.failures() == {"add/f32/3/3": "crash"}


def test_a_sound_engine_passes_under_the_memory_checker(bcast):
    bcast("run", "--case", "add/f32/2x3/2x3", "-t", bcast.need("opencv-4.6.0/cpu"), "--wrap", "valgrind")


@pytest.mark.parametrize(
    ("target", "case"),
    [
        ("opencv-4.10.0/cpu", "sum/f32/2x1/2x1x2/via=layer"),
        ("opencv-5.0.0/cpu", "add/f32/conv:1x2x1x2/conv:1x2x1x1"),
        ("onnxruntime-1.24.2/cpu", "prelu/f32/1/2"),
        ("ggml-0.12.0/cpu", "mul/f32/6x4/const:f16:1x4"),
        ("openvino-2026.2.1/cpu", "add/i64/2/2/beyond=32"),
    ],
)
def test_confirming_needs_no_compiler_and_can_fail(bcast, target, case):
    bcast("run", "--case", case, "-t", bcast.need(target), "-o", "out", status=(0, 1))
    assert bcast("confirm", "out", CXX="false").startswith(f"confirmed {target}")
    bcast.write(f"out/{target}/results.csv", bcast.text("results.csv", target).replace(case, "add/f32/2x3/2x3"))
    assert bcast("confirm", "out", status=1).startswith("UNCONFIRMED")
