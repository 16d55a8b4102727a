"""Bad input, files as people save them, and other tools' files."""

import csv
import io
import time

import pytest
from conftest import FAKE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "grid", "-t", "fake-1.0.0/cpuu"], "did you mean 'fake-1.0.0/cpu'"),
        (["run", "grid", "-t", "fake"], "could be any of"),
        (["run", "gird", "-t", FAKE], "did you mean 'grid'"),
        (["run", "--case", "sbu/f32/1/1", "-t", FAKE], "did you mean 'sub'"),
        (["run", "grid", "--filter", "op is add", "-t", FAKE], "no case selected"),
        (["run", "grid", "--filter", "ranks difer", "-t", FAKE], "column 7"),
        (["list", "--filter", "then is not none"], "then is 'nothing' or shapes"),
        (["list", "--filter", "key opt is not none"], "unknown opt 'none'"),
        (["survey", "--minutes", "0"], "positive number"),
        (["run", "grid", "--shard", "0/2", "-t", FAKE], "bad shard"),
        (["run", "grid", "-t", FAKE, "--out", "/proc/nowhere"], "cannot create folder"),
        (["run", "grid", "-t", FAKE, "--expected", "bad"], "cpu.txt:2: unknown status 'crsh'"),
        (["run", "--cases", "cases.txt", "-t", FAKE], "cases.txt:2: bad case id"),
        (["run", "--cases", "wide.txt", "-t", FAKE], "UTF-16"),
        (["run", "grid", "-t", FAKE, "--wrap", "no-such-checker"], "cannot start no-such-checker"),
        (["run", "grid", "-t", FAKE, "--timeout", "0"], "positive number"),
        (["run", "grid", "-t", FAKE, "--timeout", "nan"], "positive number"),
        (["run", "grid", "-t", FAKE, "--memory", "nan"], "positive number"),
        (["run", "--case", "add/float/1/1", "-t", FAKE], "choose from f16, "),
        (["run", "smoke.toml", "-t", FAKE], "rename it"),
        (["run", "--frobnicate"], "--frobnicate"),
        (["explian", "x"], "did you mean 'explain'"),
        (["explain", "nowhere"], "cannot read the folder nowhere"),
        (["explain", "bad"], "no results under bad"),
        (["repro", "add/f32/2/2", "-t", FAKE], "nothing to reproduce"),
        (["import", "cases.txt"], "no header row"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(bcast, arguments, message):
    bcast.write("bad/fake-1.0.0/cpu.txt", "[grid]\ncrsh: ranks differ\n")
    bcast.write("cases.txt", "add/f32/2/2\nadd/f32/2\n")
    bcast.write("smoke.toml", "ids = 'add/f32/2/2'")
    bcast.write("wide.txt", "add/f32/2/2\n".encode("utf-16"))
    output = bcast(*arguments, status=2)
    assert message in output
    assert output.count("\n") == 1


def saved_variously(text):
    return [
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        "\ufeff" + text,
        text.replace("\n", " \t\n\n"),
        text.rstrip(),
    ]


def test_case_lists_read_the_same_however_saved(bcast):
    text = "# Two cases\nsub/f32/3x1/const:1x3\nadd/i8/2/scalar/opt=off\n"
    for variant in [*saved_variously(text), text.upper()]:
        assert bcast("list", "--cases", bcast.write("cases.txt", variant)).split() == text.split()[3:]


def test_a_rerun_keeps_the_results_that_it_came_from(bcast):
    bcast("run", "grid", "-t", FAKE)
    bcast("run", "--case", "add/f32/2/2", "-t", FAKE)
    assert len(bcast.results(out="results")) == 3844


def test_an_edited_bug_report_is_not_replaced(bcast):
    for _ in range(2):
        bcast("repro", "add/f32/2/2", "-t", FAKE, "-o", "out", faults="wrong@add")
    time.sleep(0.05)  # Past the tick of the file system's clock.
    bcast.write("out/bug-report.md", "My own words")
    assert "has been edited" in bcast("repro", "add/f32/2/2", "-t", FAKE, "-o", "out", faults="wrong@add", status=2)
    assert (bcast.folder / "out/bug-report.md").read_text() == "My own words"


def has_adjacent_full_axes(a, b):
    full = [x == y for x, y in zip(a, b, strict=True) if (x, y) != (1, 1)]
    return any(x and y for x, y in zip(full, full[1:], strict=False))


def classic_report(bcast):
    """A report with the three facts of the one that is attached to OpenCV issue 23556."""
    cpu, cuda = [], []
    for case in bcast("list", "grid").split():
        shapes = [[int(extent) for extent in shape.split("x")] for shape in case.split("/")[2:4]]
        line = " op ".join(f"[ {' '.join(map(str, shape))} ]" for shape in shapes) + ", fail reason is "
        a, b = (shape + [1] * (2 - len(shape)) for shape in shapes)
        if a[-1] == b[-1] == 1:
            cpu.append(line + "runtime error")
        if len(a) != len(b):
            cuda.append(line + "fallback to cpu")
        elif a != b and has_adjacent_full_axes(a, b):
            cuda.append(line + "runtime error")
    return "\n".join(
        [
            "# Failures",
            "## BackendID: 3, TargetID: 0 (CPU)",
            *cpu,
            "## BackendID: 5, TargetID: 6  (CUDA)",
            *cuda * 3,
            "",
        ]
    )


def test_the_classic_report_is_three_rules(bcast):
    text = classic_report(bcast)
    for variant in [text, *saved_variously(text)]:
        bcast("import", bcast.write("report.md", variant), "--out", "out")
        rules = [line.split()[:2] for line in bcast("explain", "out").splitlines() if not line.startswith("#")]
        assert rules == [["runtime-error", "1024"], ["runtime-error", "258"], ["fallback", "2464"]]
    assert "report.md:3: not a pair of the grid" in bcast(
        "import", bcast.write("report.md", text.replace("[ 1 ]", "[ 2 ]", 1)), status=2
    )


def test_opencv_4_7_reproduces_the_cpu_section(bcast):
    target = bcast.need("opencv-4.7.0/cpu")
    bcast("run", "grid", "-t", target, "-o", "out")
    listed = [line for line in bcast.text("listing.md", target).splitlines() if line.endswith("runtime error")]
    assert sorted(listed) == sorted(classic_report(bcast).split("##")[1].splitlines()[1:])


SUPPORT = """\
"backend_name","op_name","op_params","test_mode","supported","error_message","backend_reg_name"
"NPU0","ABS","type=f16,ne_a=[128,2,2,2],v=0","support","1","yes","NPU"
"NPU0","ADD","type=f32,ne=[10,5,4,3],nr=[2,1,1,1],nf=1,perm1=0,src_overlap=0","support","1","yes","NPU"
"NPU0","MUL","nr=[1,2,1,1],ne=[8,1,1,1],type=f32,weights=1","support","1","yes","NPU"
"NPU0","ADD","type=f8_e4m3,ne=[7,5,1,1],nr=[1,1,1,1],nf=2,perm1=1,src_overlap=0,type_b=f32","support","0","no","NPU"
"NPU0","SUB","type=f8_e4m3,ne=[7,5,1,1],nr=[1,1,1,1],nf=1,perm1=0,src_overlap=0","support","0","no","NPU"
"NPU0","DIV","type=f16,ne=[4,1,1,1],nr=[1,1,1,1]","test","1","test failed","NPU"
"NPU0","DIV","type=f16,ne=[5,1,1,1],nr=[1,1,1,1]","test","1","","NPU"
"""


def test_backend_ops_files_import_as_claims(bcast):
    header, *rows = SUPPORT.splitlines()
    spreadsheets = [
        SUPPORT.replace('","', ";").replace('"', ""),
        SUPPORT.replace('","', "\t").replace('"', ""),
        "Support\n,,,\n" + SUPPORT + ",,,,,,\n",
        "ggml_cuda_init: found 1 device\n" * 30 + SUPPORT,
        "\n".join([header.upper(), *rows]),
    ]
    for variant in [SUPPORT, *saved_variously(SUPPORT), *spreadsheets]:
        assert "Skipped 1 row of other ops" in bcast("import", bcast.write("npu.csv", variant), "--out", "out")
        assert bcast.failures("ggml-imported/npu0") == {
            "add/f32/3x4x5x20/3x4x5x10/rule=tile": "claimed",
            "mul/f32/1x1x2x8/1x1x1x8/weights=1": "claimed",
            "add/f8_e4m3/1x1x5x7/f32:1x1x5x7/chain=2/perm1=1": "unsupported",
            "sub/f8_e4m3/1x1x5x7/1x1x5x7": "unsupported",
            "div/f16/1x1x1x4/1x1x1x4": "wrong-value",
            "div/f16/1x1x1x5/1x1x1x5": "claimed",
        }
    assert "unsupported 2 type is f8_e4m3\n" in bcast("explain", "out")
    bcast("report", "out")
    assert "bcast run" not in bcast.text("report.md", "ggml-imported/npu0")
    assert "[❔]" in (bcast.folder / "out/README.md").read_text()
    assert "imported" in bcast.bless(status=2)
    assert "npu.csv:3: op_params has no nr" in bcast(
        "import", bcast.write("npu.csv", SUPPORT.replace("nr=[2", "rn=[2")), status=2
    )
    assert "truncated" in bcast("import", bcast.write("npu.csv", SUPPORT[:-30]), status=2)


TEST_MODE = """\
"backend_name","op_name","op_params","test_mode","supported","error_message","backend_reg_name"
[ADD] ERR = 0.52 > 0.0000001 "CUDA0","ADD","type=f32,ne=[2,1,1,1],nr=[1,1,1,1]","test","1","test failed",""
"CUDA0, CUDA0, CPU","SUB","type=f32,ne=[3,1,1,1],nr=[1,1,1,1]","test","0","not supported",""
"CPU","DIV","type=f32,ne=[3,1,1,1],nr=[1,1,1,1]","test","0","not supported",""
failed to allocate tensors [CUDA0] "CUDA0","MUL","type=f32,ne=[10,5,4,7],nr=[1,1,1,1],src_overlap=1","test","1","",""
"""


def test_ggmls_test_mode_is_read_with_its_diagnoses(bcast):
    saved_again = io.StringIO()
    csv.writer(saved_again).writerows(csv.reader(TEST_MODE.splitlines()))
    for variant in [TEST_MODE, *saved_variously(TEST_MODE), saved_again.getvalue()]:
        output = bcast("import", bcast.write("cuda.csv", variant), "--out", "out")
        assert "1 test failed to allocate" in output
        assert "1 case that only the CPU backend declined" in output
        assert bcast.failures("ggml-imported/cuda0") == {
            "add/f32/1x1x1x2/1x1x1x2": "wrong-value",
            "sub/f32/1x1x1x3/1x1x1x3": "unsupported",
            "mul/f32/4x4x5x10/4x4x5x10/overlap=on": "claimed",
        }
        assert "ERR = 0.52" in bcast.text("results.csv", "ggml-imported/cuda0")


def test_a_listing_that_is_cut_short_is_refused(bcast):
    bcast.fake("grid", faults="wrong@f32/3x3/", status=1)
    lines = bcast.text("listing.md").replace("Device: CPU", "BackendID: 3, TargetID: 0").splitlines(keepends=True)
    assert "62 wrong-value" in bcast("import", bcast.write("whole.md", "".join(lines)))
    for part in [lines[: len(lines) // 2], lines[:-3] + lines[-2:]]:
        assert "header says that 62 cases failed" in bcast("import", bcast.write("part.md", "".join(part)), status=2)
