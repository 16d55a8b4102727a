"""Defects as users meet them: in results, expected files, the gate and diff. The engine has planted mistakes."""

import json
import re

import pytest
from conftest import FAKE

SUITE = """
[[cases]]
name = "pairs"
ops = ["add", "sub", "max"]
ranks = [1, 2, 3]
extents = {extents}

[[cases]]
name = "doubles"
ops = ["add", "mul"]
types = "f64"
ranks = 2
extents = {extents}

[[cases]]
name = "triples"
ops = ["sum", "mean"]
operands = 3
ranks = 2
extents = {extents}
"""
TWO = "f64_in_f32 mean_divides_by_two"


def suite(bcast, name="mine", extents=(2, 3, 4)):
    return bcast.write(f"{name}.toml", SUITE.format(extents=list(extents)))


def defects(bcast, out="out", target=FAKE):
    return json.loads(bcast.text("defects.json", target, out))["defects"]


def expected(bcast):
    return bcast.folder / "expected/fake-1.0.0/cpu.txt"


def entries(text):
    return {block.split("defect ")[1].split()[0]: block.strip() for block in text.split("\n\n")[1:]}


@pytest.fixture
def blessed(bcast):
    bcast.fake(suite(bcast), out="base", MISTAKES=TWO, status=1)
    assert "2 entries" in bcast.bless("base", MISTAKES=TWO)
    return bcast


def test_a_defect_has_a_witness_that_fails_and_twins_that_pass(bcast):
    bcast.fake("--case", "add/f32/matmul:5x5/const:5x1", MISTAKES="matmul_bias_read_as_row", status=1)
    (defect,) = defects(bcast)
    assert defect["title"].startswith("Add after MatMul reads its constant with the wrong strides")
    assert (defect["status"], defect["cases"]) == ("wrong-value", 1)
    assert defect["witness"] == "add/f32/matmul:1x1/const:2x1"
    assert "matmul" in defect["when"]
    assert "add/f32/1x1/const:2x1" in defect["twins"]
    assert re.search(r"Of \d+ fresh cases that meet this", bcast.text("report.md"))
    assert bcast.results()["add/f32/matmul:5x5/const:5x1"]["defect"] == defect["id"]
    bcast.fake("--case", defect["witness"], MISTAKES="matmul_bias_read_as_row", status=1)
    bcast.fake(*(f"--case={twin}" for twin in defect["twins"]), MISTAKES="matmul_bias_read_as_row")


@pytest.mark.parametrize(
    ("mistake", "case", "cause"),
    [
        ("column_major_second", "add/f32/2x3x4/3x4", "strides: b is read with [0,1,3], and should be with [0,4,1]"),
        ("constant_read_as_scalar", "div/f64/const:5x1/5x6", "strides: a is read with [0,0], and should be with [1,0]"),
        ("f64_in_f32", "add/f64/3x4/4", "precision: f32"),
        ("integers_in_f32", "add/i32/3x4/4/beyond=24", "precision: f32"),
        ("constant_moved_second", "sub/f32/const:3x4/4", "swapped"),
        ("third_operand_dropped", "sum/f32/3x4/4/3x1", "left out: c"),
        ("tail_of_4_dropped", "add/f32/2x6/6", "unwritten"),
    ],
)
def test_the_values_tell_the_cause(bcast, mistake, case, cause):
    bcast.fake("--case", case, MISTAKES=mistake, status=1)
    assert bcast.results()[case]["cause"] == cause


def test_every_failure_has_one_defect_and_known_ones_cost_no_experiments(blessed):
    assert "- Experiments:" in blessed.text("report.md", out="base")
    blessed.fake("mine.toml", MISTAKES=TWO)
    assert "- Experiments:" not in blessed.text("report.md")
    assert blessed.results() == blessed.results(out="base")
    column = [row["defect"] for row in blessed.results().values()]
    assert {each["id"]: each["cases"] for each in defects(blessed)} == {id: column.count(id) for id in column if id}
    assert all(bool(row["defect"]) == (row["status"] != "pass") for row in blessed.results().values())


def test_fixing_one_defect_removes_one_entry_and_touches_no_other(blessed):
    text = expected(blessed).read_text()
    text = re.sub(
        r"(defect add.*\n)  title: .*", r"# Ours\n\1  title: No doubles #3\n  link: https://example.org/3", text
    )
    expected(blessed).write_text(text)
    output = blessed.fake("mine.toml", MISTAKES="f64_in_f32", status=1)
    assert re.search(r"1 fixed:\n  fixed +mean-", output)
    assert "[No doubles \\#3]" in blessed.text("report.md")
    assert re.search(r"1 fixed:\n  fixed +mean-", blessed.bless(MISTAKES="f64_in_f32"))
    assert entries(expected(blessed).read_text()) == {id: entry for id, entry in entries(text).items() if "add" in id}
    assert "Defects: 1 fixed." in blessed("diff", "base", "out")
    blessed.fake("mine.toml", MISTAKES=TWO, status=1)


def test_deleting_an_entry_demands_that_its_cases_pass(blessed):
    text = expected(blessed).read_text()
    expected(blessed).write_text(text.replace(next(iter(entries(text).values())), ""))
    assert "new failures" in blessed.fake("mine.toml", MISTAKES=TWO, status=1)


def test_lost_precision_does_not_excuse_a_wrong_index(blessed):
    options = ["mine.toml", "--filter", "type is f64"]
    blessed.fake(*options, MISTAKES=TWO, out="old")
    assert "changed failures" in blessed.fake(*options, MISTAKES=f"{TWO} column_major_second", status=1)
    assert blessed.failures() == blessed.failures(out="old")
    assert "changed for the worse" in blessed("diff", "old", "out", status=1)


def test_a_cause_that_varies_is_not_held_against_a_case(bcast):
    bcast.fake("--case", "add/f32/3x4/4", faults="fickle@add", status=1)
    assert "more than one cause" in bcast("bless", "out", "--expected", "expected", "--repeat", 30, faults="fickle@add")
    for _ in range(8):
        bcast.fake("--case", "add/f32/3x4/4", faults="fickle@add")
    bcast.fake("--case", "add/f32/3x4/4", faults="segv@add", status=1)


def test_a_message_that_varies_is_found_by_bless(bcast):
    bcast.fake("--case", "add/f32/3x4/4", faults="mutter@3x4/4", status=1)
    assert "more than one cause" in bcast.bless(faults="mutter@3x4/4")
    for _ in range(8):
        bcast.fake("--case", "add/f32/3x4/4", faults="mutter@3x4/4")


def test_runs_that_disagree_on_a_message_are_blessed_together(bcast):
    for message in ["small", "large"]:
        bcast.fake("--case", "add/f32/3x4/4", faults="refuse@3x4/4", MESSAGE=message, out=f"out/{message}", status=1)
    bcast("bless", "out", "--expected", "expected", "--repeat", 0)
    for message in ["small", "large"]:
        bcast.fake("--case", "add/f32/3x4/4", faults="refuse@3x4/4", MESSAGE=message, out="again")


def test_a_new_message_is_one_change_and_keeps_the_id(bcast):
    bcast.fake(suite(bcast), faults="refuse@/2x3x4/", out="old", status=1)
    bcast.bless("old", faults="refuse@/2x3x4/")
    output = bcast.fake("mine.toml", faults="refuse@/2x3x4/", MESSAGE="no such kernel", status=1)
    assert re.search(rf"; 1 changed:\n  changed +{defects(bcast, 'old')[0]['id']}: .* with another message", output)
    bcast.bless(faults="refuse@/2x3x4/", MESSAGE="no such kernel")
    assert list(entries(expected(bcast).read_text())) == [defects(bcast, "old")[0]["id"]]


def test_an_unrecorded_case_is_known_by_condition_and_cause(blessed):
    other = suite(blessed, "other", (5, 6, 3))
    assert "had never been recorded" in blessed.fake(other, MISTAKES=TWO)
    blessed.fake(other, "--filter", "type is f64", MISTAKES=f"{TWO} column_major_second", status=1)
    blessed.fake(other, MISTAKES=TWO, faults="wrong@max/f32/6x3/6x1$", status=1)


def test_a_recorded_pass_that_fails_is_a_regression_whatever_the_condition(bcast):
    cases = ["--case=add/f32/2/2", "--case=add/f32/3/3"]
    bcast.fake(*cases, faults="refuse@/2/", status=1)
    bcast.bless()
    expected(bcast).write_text(re.sub(r"when: .*(\n  tested: no)?", "when: every case", expected(bcast).read_text()))
    bcast.fake("--case=add/f32/4/4", faults="refuse@/4/")
    assert "1 new failure" in bcast.fake(*cases, faults="refuse@/2/ refuse@/3/", status=1)


def test_a_defect_keeps_its_id_as_it_widens_and_narrows(bcast):
    bcast.fake(suite(bcast), faults="shape@add/f32 shape@sub/f32", out="old", status=1)
    bcast.bless("old", faults="shape@add/f32 shape@sub/f32")
    (known,) = defects(bcast, "old")
    for version, faults, word in [("1.1.0", "shape@/f32", "Wider"), ("1.2.0", "shape@sub/f32", "Narrower")]:
        bcast.add_fake(version)
        target = f"fake-{version}/cpu"
        bcast.fake("mine.toml", target=target, faults=faults, out=version, status=1)
        assert [each["id"] for each in defects(bcast, version, target)] == [known["id"]]
        assert f"- **{word}:**" in bcast("diff", "old", version, status=int(word == "Wider"))


def test_without_the_engine_the_conditions_are_untested_and_excuse_nothing(bcast):
    for shard in "12":
        bcast.fake(suite(bcast), "--shard", f"{shard}/2", out=shard, MISTAKES=TWO, status=1)
    bcast("report", 1, 2, "--out", "out", "--expected", "expected")
    assert "The conditions are untested" in bcast.text("report.md")
    assert sum(each["cases"] for each in defects(bcast)) == len(bcast.failures())
    bcast.bless(BCAST_WORKERS="")
    assert "tested: no" in expected(bcast).read_text()
    bcast.fake("mine.toml", MISTAKES=TWO)
    bcast.fake("--case", "add/f64/7x7/7x7", MISTAKES=TWO, status=1)


def test_no_silent_wrong_answer_is_cut_for_length(bcast):
    cases = [f"add/f32/{extent}/{extent}" for extent in range(2, 200, 2)]
    listed = bcast.write("mine.toml", f"ids = {[*cases, 'mul/f32/2/2']}")
    bcast.fake(listed, faults="refuse@add wrong@mul", status=1)
    assert re.search(r"\| 1 \| \[Mul gives wrong values.*\| wrong value \| 1 \|", bcast.text("report.md"))


def test_a_missing_record_is_an_error_and_no_pass(blessed):
    (expected(blessed).parent / "cpu.cases.gz").unlink()
    assert "cpu.cases.gz" in blessed.fake("mine.toml", MISTAKES=TWO, status=2)


def test_repro_writes_a_ticket_for_each_defect(blessed):
    blessed("repro", "base", "--out", "tickets", "--expected", "expected", MISTAKES=TWO)
    for defect in defects(blessed, "base"):
        ticket = (blessed.folder / "tickets" / FAKE / defect["id"] / "bug-report.md").read_text()
        assert all(part in ticket for part in [defect["title"], defect["when"], *defect["twins"]])
    assert "did you mean" in blessed("repro", defect["id"][:-1], "-t", FAKE, "--expected", "expected", status=2)


FORMAT_1 = """# About this engine
format 1

[mine]
# Since the first release
wrong-value: type is f64  # https://example.org/bugs/7
wrong-value: op is mean

[other]
crash: op is pow  # Not run here
"""


def test_a_file_of_format_1_gates_and_is_migrated_with_its_comments(bcast):
    bcast.write("expected/fake-1.0.0/cpu.txt", FORMAT_1)
    assert "Gate passed" in bcast.fake(suite(bcast), MISTAKES=TWO)
    bcast.fake("mine.toml", MISTAKES="f64_in_f32", out="fixed", status=1)
    bcast.bless(MISTAKES=TWO)
    text = expected(bcast).read_text()
    assert text.startswith("# About this engine\nformat 2\n")
    assert "# Since the first release\n# https://example.org/bugs/7\ndefect add-f64-" in text
    assert "[mine]" not in text
    assert "[other]\ncrash: op is pow  # Not run here\n" in text
    bcast.fake("mine.toml", MISTAKES=TWO)
    bcast.fake(bcast.write("other.toml", "ids = ['pow/f32/2/2']"), faults="segv@pow")


def test_rules_of_format_1_excuse_nothing_once_their_suite_has_changed(bcast):
    bcast.write("expected/fake-1.0.0/cpu.txt", FORMAT_1.replace("[mine]", "[mine]\nedition 0123abcd"))
    assert "has changed since it was blessed" in bcast.fake(suite(bcast), MISTAKES=TWO, status=1)
    bcast.bless(MISTAKES=TWO)
    bcast.fake("mine.toml", MISTAKES=TWO)
