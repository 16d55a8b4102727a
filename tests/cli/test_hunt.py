"""`bcast hunt`, and the defects of real engines that only graphs beyond one elementwise node show."""

import json
import re

import pytest
from conftest import FAKE, ROOT


def hunt(bcast, *arguments, out="hunted", target=FAKE, seconds=1, **settings):
    return bcast(
        "hunt", "-t", target, "--seconds", seconds, "--out", out, "--expected", "expected", *arguments, **settings
    )


def defects(bcast, out="hunted"):
    return json.loads(bcast.text("defects.json", out=out))["defects"]


def test_a_correct_engine_raises_no_alarm(bcast):
    assert "No new defect" in hunt(bcast, seconds=4)
    assert set(bcast.counts(out="hunted")) == {"pass", "unsupported"}
    assert defects(bcast) == []


def test_one_seed_draws_the_same_cases(bcast):
    drawn = {}
    for out, seed in [("one", 5), ("again", 5), ("other", 6)]:
        hunt(bcast, "--seed", seed, out=out, seconds=0.001)
        drawn[out] = list(bcast.results(out=out))
    assert drawn["one"] == drawn["again"] != drawn["other"]


def test_only_what_the_expected_file_lacks_is_reported(bcast):
    suite = bcast.write("few.toml", "[[cases]]\nops = 'all'\nranks = [2, 3]\nextents = [2, 3, 4]\nsample = 20")
    known = {"faults": "shape@sub/"}
    bcast.fake(suite, status=1, **known)
    bcast.bless(**known)
    assert "No new defect" in hunt(bcast, **known)
    # A failure of a known defect stays in the results, with that defect's id.
    failures = [row for row in bcast.results(out="hunted").values() if row["status"] == "wrong-shape"]
    assert failures and all(row["defect"] for row in failures)

    output = hunt(bcast, status=1, MISTAKES="batch_read_flat", seconds=2, **known)
    found = defects(bcast)
    assert found and all(each["witness"].startswith("matmul/") for each in found)
    assert found[0]["witness"] in output and "Sub" not in output + bcast.text("report.md", out="hunted")


@pytest.mark.parametrize("seconds", ["0", "-3", "1e9", "nan"])
def test_a_time_out_of_range_is_refused(bcast, seconds):
    assert "--seconds" in hunt(bcast, seconds=seconds, status=2)


def test_standard_finds_what_is_wrong_in_products_quantised_ops_and_gates(bcast):
    target = bcast.need("opencv-5.0.0/cpu")
    for rule, status in [
        ("op is matmul and type is f32 and source of b is const and a is stretched and b is stretched", "wrong-value"),
        ("op is add and type is qu8 and a is stretched and quant is pairs", "wrong-value"),
        ("op is mul and source of a is conv and source of b is sigmoid and an operand is from conv", "wrong-shape"),
    ]:
        bcast("run", "-t", target, "--filter", rule, "--out", "out")
        assert bcast.counts(target)[status] > 0, rule


def test_every_witness_of_a_current_release_is_in_the_suite(bcast):
    listed = set(bcast("list", "witnesses").split())
    for name in ["opencv-4.13.0/cpu", "opencv-5.0.0/cpu", "onnxruntime-1.24.2/cpu"]:
        witnesses = set(re.findall(r"(?m)^ *witness: (.*)$", (ROOT / f"expected/{name}.txt").read_text()))
        witnesses = {each for each in witnesses if max(map(int, re.findall(r"(?<=[/x:])\d+", each) or [0])) <= 64}
        assert witnesses and witnesses <= listed, "run scripts/witnesses"


def test_an_output_that_onnx_runtime_never_makes_is_its_failure_and_not_the_runners(bcast):
    target = bcast.need("onnxruntime-1.24.2/cpu")
    case = "mul/f32/layernorm:4x1/const:0/after=add"
    assert "the output has no data" in bcast("run", "-t", target, "--case", case, status=(0, 1))
