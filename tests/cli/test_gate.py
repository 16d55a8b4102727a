"""The gate, bless, diff, reports and merging, on an engine with planted faults."""

import csv
import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from conftest import FAKE, shell

KNOWN = "wrong@f32/3x3/ refuse@f32/1x1x3/"
CASE = "sub/f32/3x1/1x3"


def expected_file(bcast, version="1.0.0"):
    return bcast.folder / f"expected/fake-{version}/cpu.txt"


@pytest.fixture
def blessed(bcast):
    assert "every failure is new" in bcast.fake("grid-onnx", faults=KNOWN, out="base", status=1)
    bcast.bless("base", faults=KNOWN)
    assert "Gate passed" in bcast.fake("grid-onnx", faults=KNOWN)
    return bcast


@pytest.mark.parametrize(
    ("faults", "message", "trend", "diff_status"),
    [
        (f"{KNOWN} wrong@{CASE}$", "1 new failure", "1 broken", 1),
        (f"{KNOWN} fallback@{CASE}$", "1 new failure", "falls back to the CPU", 1),
        (f"{KNOWN} decline@{CASE}$", "1 new failure", "is not supported", 1),
        (f"{KNOWN} overrun@{CASE}$", "1 new failure", "writes outside a buffer", 1),
        ("wrong@f32/3x3/ segv@f32/1x1x3/", "62 changed failures", "62 changed for the worse", 1),
        ("wrong@f32/3x3/", "62 unexpected passes", "62 fixed. Defects: 1 fixed.", 0),
    ],
)
def test_each_kind_of_change_fails_the_gate(blessed, faults, message, trend, diff_status):
    output = blessed.fake("grid-onnx", faults=faults, status=1)
    assert message in output
    assert "Not as expected" in blessed.text("report.md")
    assert ElementTree.fromstring(blessed.text("junit.xml"))[0].get("failures") == "1"
    assert trend in blessed("diff", "base", "out", status=diff_status)
    assert "Gate failed" in blessed.rerun(output, faults=faults, status=1)
    assert "Gate passed" in blessed.rerun(output, faults=KNOWN)
    blessed(*re.search(r"bcast (bless .*)", output)[1].split(), faults=faults)
    blessed.fake("grid-onnx", faults=faults)


def test_a_case_is_held_to_its_record_however_it_is_run(blessed):
    blessed.fake("--case", "sub/f32/3x3/3x1", faults=KNOWN)
    blessed.fake("--case", "sub/f32/3x3/3x1", status=1)
    blessed.fake(blessed.write("mine.toml", "ids = ['sub/f32/3x3/3x1']"), status=1)
    blessed.fake("--case", CASE, faults="wrong@/", status=1)


@pytest.mark.parametrize("part", [["--filter", "rank of b is 5"], ["--shard", "2/3"]])
def test_blessing_a_part_leaves_the_rest_and_the_comments(blessed, part):
    text = re.sub(
        r"(?m)^(defect.*)",
        r"# Why it is so\n\1\n  link: https://example.org/bugs/7",
        expected_file(blessed).read_text(),
    )
    expected_file(blessed).write_text(text)
    blessed.fake("grid-onnx", *part, status=1)
    fixed = set(blessed.results()) & set(blessed.failures(out="base"))
    blessed.bless()
    assert "# Why it is so" in expected_file(blessed).read_text()
    assert "bugs/7" in expected_file(blessed).read_text()
    blessed.fake("grid-onnx", *part)
    assert f"Gate failed: {len(fixed)} new failures." in blessed.fake("grid-onnx", faults=KNOWN, status=1)


def test_a_changed_suite_needs_no_blessing_and_excuses_nothing_new(bcast):
    ids = ["max/f32/2/2", "mean/f32/2/2", "add/f32/2/2"]
    bcast.fake(bcast.write("mine.toml", f"ids = {ids}"), faults="wrong@max wrong@mean", status=1)
    bcast.bless(faults="wrong@max wrong@mean")
    bcast.write("mine.toml", f"ids = {[*ids, 'pow/f32/2/2']}")
    bcast.fake("mine.toml", faults="wrong@max wrong@mean")
    assert "1 new failure" in bcast.fake("mine.toml", faults="wrong@max wrong@mean wrong@pow", status=1)


def test_a_name_that_draws_other_cases_makes_another_edition(bcast):
    seen = []
    for name in ["drawn", "Drawn"]:
        bcast.fake(bcast.write("mine.toml", f"[[cases]]\nname='{name}'\nops='add'\nranks=4\nextents=2\ndraws=5"))
        seen.append((set(bcast.results()), json.loads(bcast.text("run.json"))["suites"][0]["edition"]))
    assert seen[0][0] != seen[1][0]
    assert seen[0][1] != seen[1][1]


def test_blessing_again_changes_nothing(blessed):
    assert "unchanged" in blessed.bless(faults=KNOWN)


def test_a_rule_that_matches_nothing_is_reported(blessed):
    with expected_file(blessed).open("a") as file:
        file.write("[grid-onnx]\ncrash: op is pow\n")
    assert "matches nothing: `op is pow`" in blessed.fake("grid-onnx", faults=KNOWN)


def test_a_release_is_held_to_the_nearest_earlier_file(blessed):
    for version, label in [("1.10.0", "branch"), ("0.9.0", "")]:
        blessed.add_fake(version, label)
    blessed.write("expected/fake-0.9.1/cpu.txt", "")
    blessed.write("expected/fake-2.0.0/cpu.txt", "")
    assert "fake-1.0.0/cpu.txt" in blessed.fake("grid-onnx", target="fake-1.10.0+branch/cpu", faults=KNOWN, out="new")
    assert "every failure is new" in blessed.fake("grid-onnx", target="fake-0.9.0/cpu", faults=KNOWN, status=1)
    assert "none changed" in blessed("diff", "base", "new")


def test_bless_finds_unstable_cases_by_repetition(bcast):
    arguments = ["grid-onnx", "--filter", "output rank is 1"]
    faults = "flaky@f32/3/1$"
    while not (bcast.fake(*arguments, faults=faults, status=(0, 1)) and bcast.failures()):
        pass
    assert "Unstable: 1 case" in bcast("bless", "out", "--expected", "expected", "--repeat", 40, faults=faults)
    assert "witness: sub/f32/3/1\n" in expected_file(bcast).read_text()
    for _ in range(10):
        assert "known to be unstable" in bcast.fake(*arguments, faults=faults)


def test_everything_unsupported_as_expected_is_no_pass(bcast):
    bcast.fake("grid", faults="decline@/", status=1)
    bcast.bless()
    bcast.fake("grid", faults="decline@/", status=77)


def test_explain_covers_exactly_and_keeps_messages_apart(bcast):
    bcast.fake("grid-onnx", faults=f"{KNOWN} abort@f32/3/ segv@f32/1/", status=1)
    covered = {}
    lines = [line.split(" ", 2) for line in bcast("explain", "out").splitlines() if not line.startswith("#")]
    for status, _, rule in lines:
        cases = bcast("list", "grid-onnx", "--filter", rule).split()
        assert (
            status != "crash" or len({bcast.results()[case]["detail"] for case in cases[:: len(cases) - 1 or 1]}) == 1
        )
        covered |= dict.fromkeys(cases, status)
    assert covered == bcast.failures()
    assert sum(int(count) for _, count, _ in lines) == len(covered)


def test_a_report_leads_with_wrong_answers(bcast):
    bcast.fake("smoke", "grid-onnx", faults="flaky@sub/f32/3x1/ wrong@1x3x3x1 refuse@x3x1/ fallback@3x3$", status=1)
    report = bcast.text("report.md")
    assert report.index("| wrong value |") < report.index("| runtime error |") < report.index("| fallback to cpu |")
    assert "(listing.md)" in report
    assert "[ 1 ] op [ 3 3 ], fail reason is fallback to cpu\n" in bcast.text("listing.md")


def test_engine_messages_stay_text(bcast):
    message = '=cmd|"x", `<script>]]>&\n# [a](b)\x1b'
    bcast.fake("--case", CASE, faults=f"refuse@{CASE}", MESSAGE=message, status=1)
    plain = '=cmd|"x", `<script>]]>& # [a](b)'
    assert bcast.results()[CASE]["detail"].strip() == "'" + plain
    assert plain in ElementTree.fromstring(bcast.text("junit.xml")).find(".//failure").text
    assert f"`` {plain} ``" in bcast.text("report.md")


def test_a_move_to_another_kernel_is_shown_and_passes(bcast):
    bcast.fake("grid-onnx", out="old")
    bcast.fake("grid-onnx", faults="slow@f32/3x3/")
    assert "Another kernel, a reference one: 62 cases" in bcast("diff", "old", "out")
    assert re.search(r"\| `reference_loop` \| 62 \| `rank of a is 2", bcast.text("report.md"))


def test_a_target_that_stops_running_is_worse(bcast):
    bcast.fake("--case", CASE, target="fake-1.0.0/gpu", out="old", HAS_GPU="yes")
    bcast.fake("--case", CASE, target="fake-1.0.0/gpu", status=77)
    assert "no longer runs" in bcast("diff", "old", "out", status=1)
    bcast.fake("--case", CASE, out="cpu")
    assert "nothing to compare" in bcast("diff", "old", "cpu", status=2)
    bcast.fake("--case", CASE, out="old")
    assert "was not run again" in bcast("diff", "old", "cpu", status=1)


def test_shards_merge_into_the_same_bytes(blessed):
    for shard in "123":
        blessed.fake("grid-onnx", "--shard", f"{shard}/3", out=shard, faults=KNOWN)
    assert [len(blessed.results(out=shard)) for shard in "123"] == [1282, 1281, 1281]
    blessed("report", 3, 1, 2, "--out", "merged", "--expected", "expected")
    for name in ["results.csv", "report.md", "listing.md", "junit.xml"]:
        assert blessed.text(name, out="merged") == blessed.text(name)
    assert "shard 2/3 of fake-1.0.0/cpu is missing" in blessed("report", 1, 3, status=2)
    assert "shard 2/3 of fake-1.0.0/cpu is missing" in blessed("report", 1, status=2)
    assert "repeated" in blessed("report", 1, 2, 2, 3, status=2)
    blessed.fake("grid-onnx", "--shard", "2/3", "--filter", "ranks differ", out="other", faults=KNOWN)
    assert "mismatched" in blessed("report", 1, "other", 3, status=2)


def test_history_and_matrix(bcast):
    releases = {
        "1.0.0": "",
        "1.1.0": "wrong@sub/f32/2x3/",
        "1.2.0": "wrong@sub/f32/2x3/",
        "2.0.0": "fallback@mul/ refuse@div/i32 decline@pow/",
    }
    for version, faults in releases.items():
        bcast.add_fake(version)
        bcast.fake("smoke", target=f"fake-{version}/cpu", faults=faults, status=(0, 1))
    bcast("report", "out")
    assert re.search(
        r"\| Sub .* \| wrong value \| `sub/f32/2x3/\w+` \| 1.1.0 \| 2.0.0 \|",
        (bcast.folder / "out/history.md").read_text(),
    )
    rows = {
        line.split("`")[1]: re.findall(r"\[(.)\]", line)
        for line in (bcast.folder / "out/README.md").read_text().splitlines()
        if line.startswith("| `")
    }
    assert rows["sub"] == list("✅🐞🐞✅")
    assert [rows[op][3] for op in ["mul", "div", "pow"]] == list("🐢🟡❌")
    assert "\n## sub\n" in bcast.text("ops.md", "fake-1.1.0/cpu")
    written = list(csv.reader(bcast.text("test-backend-ops.csv", "fake-1.1.0/cpu").splitlines()))
    assert written[0] == [
        "backend_name",
        "op_name",
        "op_params",
        "test_mode",
        "supported",
        "error_message",
        "backend_reg_name",
    ]
    assert ["SUB", "type=f32,ne=[3,1,1,1],nr=[1,2,1,1],nf=1,perm1=0,src_overlap=0", "support", "0", "no"] in [
        row[1:6] for row in written
    ]


def test_damaged_results_are_refused_by_name(blessed):
    folder = blessed.folder / "out" / FAKE
    whole = blessed.text("results.csv")
    for cut in [whole[: len(whole) // 2], whole[: whole.rindex("\n", 0, -1) + 1], whole[:-4]]:
        (folder / "results.csv").write_text(cut)
        assert "results.csv:" in blessed("explain", "out", status=2)
        blessed.bless(status=2)
    shutil.copy(blessed.folder / "base" / FAKE / "results.csv", folder)
    (folder / "run.json").write_text(json.dumps({**json.loads(blessed.text("run.json")), "format": 2}))
    assert "run.json: format 2 needs a newer bcast" in blessed("explain", "out", status=2)


def test_bench_explains_slow_patterns_and_diffs_beyond_noise(bcast):
    suite = bcast.write("tiny.toml", "[[cases]]\nops='add'\nranks=2\nextents=4\nfilter='output size is 16'")
    bcast("bench", suite, "-t", FAKE, "-o", "old")
    output = bcast("bench", suite, "-t", FAKE, "-o", "new", faults="slow@/4x1$")
    assert re.search(r"2 cases\*\* where `[^`]* b[ `].*times the baseline", output)
    assert "times slower" in bcast("diff", "old", "new", status=1)
    for out, factor, status in [("noisy", 1.25, 0), ("slower", 1.4, 1)]:
        rows = list(csv.DictReader(bcast.text("bench.csv", out="old").splitlines()))
        for row in rows:
            row |= dict.fromkeys(["lowest_us", "median_us", "highest_us"], f"{float(row['highest_us']) * factor}")
        bcast.write(f"{out}/bench.csv", "\n".join([",".join(rows[0]), *(",".join(row.values()) for row in rows)]))
        assert ("No change beyond the noise" in bcast("diff", "old", out, status=status)) == (status == 0)
    bcast("bench", suite, "--filter", "shapes are equal", "-t", FAKE, "-o", "part")
    assert "timed before and not now" in bcast("diff", "old", "part", status=1)
    assert "`add/f32/4x4/4x1`: wrong-value" in bcast("bench", suite, "-t", FAKE, faults="wrong@4x4/4x1$", status=1)


def test_a_fix_between_two_builds_is_not_blessed_as_chance(bcast):
    bcast.fake("--case", CASE, out="both/old", faults=f"wrong@{CASE}", status=1)
    bcast.fake("--case", CASE, out="both/new")
    record = bcast.folder / "both/old" / FAKE / "run.json"
    record.write_text(re.sub(r'"fingerprint": "\w+"', '"fingerprint": "earlier"', record.read_text()))
    assert "different builds" in bcast.bless("both", status=2)
    assert "earlier build" in bcast.bless("both/old")
    assert "1 unexpected pass" in bcast.fake("--case", CASE, status=1)


def test_a_fix_in_a_plugin_is_not_blessed_as_chance(bcast):
    plugin = bcast.folder / "plugin.so"
    shell("cc", "-shared", "-x", "c", "/dev/null", "-o", plugin)
    bcast.fake("--case", CASE, faults=f"wrong@{CASE}", PLUGIN=plugin, status=1)
    assert "earlier build" not in bcast.bless(faults=f"wrong@{CASE}", PLUGIN=plugin)
    os.utime(plugin)
    assert "earlier build" in bcast.bless(PLUGIN=plugin)
    assert "1 unexpected pass" in bcast.fake("--case", CASE, status=1)


@pytest.mark.parametrize("milder", ["type", "segv", "shape"])
def test_a_failure_that_becomes_a_wrong_value_is_worse(bcast, milder):
    bcast.fake("--case", CASE, out="old", faults=f"{milder}@{CASE}", status=1)
    bcast.fake("--case", CASE, faults=f"wrong@{CASE}", status=1)
    assert "for the worse" in bcast("diff", "old", "out", status=1)
    bcast("diff", "out", "old")


def test_diff_is_not_green_for_cases_that_one_side_left_out(blessed):
    blessed.fake("grid-onnx", "--shard", "1/100", faults=KNOWN)
    assert "3,805 cases ran before and not" in blessed("diff", "base", "out", status=1)
    assert "failed" in blessed("diff", "out", "base", status=1)
    blessed.fake("grid-onnx", "--memory", 1e-6, faults=KNOWN)
    assert "no verdict" in blessed("diff", "base", "out", status=1)


def test_diff_refuses_sides_that_are_not_one_run_each(blessed):
    blessed.fake("grid-onnx", faults=f"{KNOWN} wrong@{CASE}$", out="base/new", status=1)
    assert "compared with itself" in blessed("diff", "base", "base/new", status=2)
    assert "two runs" in blessed("diff", "base", "out", status=2)
    assert "two runs" in blessed("diff", "out", "base", status=2)


def test_diff_follows_a_linked_target(bcast):
    for out, faults in {"old": "", "elsewhere": "wrong@sub"}.items():
        bcast.fake("--case", CASE, target="fake-1.0.0/gpu", out=f"{out}-gpu", faults=faults, HAS_GPU="1", status=(0, 1))
    for side, source in {"old": "old-gpu", "new": "elsewhere-gpu"}.items():
        bcast.fake("--case", CASE, out=side)
        (bcast.folder / side / "fake-1.0.0/gpu").symlink_to(bcast.folder / source / "fake-1.0.0/gpu")
    (bcast.folder / "new/circle").symlink_to(".")
    assert "1 broken" in bcast("diff", "old", "new", status=1)
    shutil.rmtree(bcast.folder / "elsewhere-gpu")
    assert "leads nowhere" in bcast("diff", "old", "new", status=2)


@pytest.mark.parametrize("case", ["add/f32/2x2/2x2/permute=b", "fmod/i32/2/2", "add/bf16/conv:1x2x2x2/1x2x2x2"])
def test_a_case_that_does_not_apply_is_neither_failure_nor_pass(bcast, case):
    bcast.fake("--case", case, status=77)
    bcast.fake("--case", case, "--case", CASE)
    assert bcast.failures() == {case: "not-applicable"}
    bcast.bless()
    assert case not in expected_file(bcast).read_text()
    bcast.write(f"old/{FAKE}/run.json", bcast.text("run.json"))
    bcast.write(f"old/{FAKE}/results.csv", bcast.text("results.csv").replace("not-applicable", "pass"))
    assert "broken" not in bcast("diff", "old", "out")


@pytest.mark.parametrize("names", [["模型", "网络"], ["a b", "a-b", "a.b"]])
def test_blessing_one_suite_keeps_what_another_recorded(bcast, names):
    ops = ["add", "mul", "max"][: len(names)]
    suites = [bcast.write(f"{name}.toml", f"ids = ['{op}/f32/2/1']") for op, name in zip(ops, names, strict=True)]
    for op, suite in zip(ops, suites, strict=True):
        bcast.fake(suite, faults=f"wrong@{op}", status=1)
        bcast.bless(faults=f"wrong@{op}")
    assert f"{len(names)} known failures" in bcast.fake(*suites, faults="wrong@/")


def test_a_section_under_a_suites_former_name_still_holds(bcast):
    bcast.write("expected/fake-1.0.0/cpu.txt", f"format 1\n[my-suite]\nwrong-value: case is {CASE}\n")
    bcast.fake(bcast.write("my suite.toml", f"ids = ['{CASE}']"), faults="wrong@sub")


def test_a_rerun_is_judged_as_its_run_was(bcast):
    suite = bcast.write("my suite.toml", f"ids = ['{CASE}', 'add/f32/2/2']")
    bcast.fake(suite, "--timeout", 3, faults="wrong@sub", status=1)
    bcast.bless(faults="wrong@sub")
    output = bcast.fake(suite, "--timeout", 3, status=1)
    assert "--timeout 3 --expected expected" in output
    assert "1 unexpected pass" in bcast.rerun(output, status=1)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_bless_writes_through_a_link(bcast, link):
    kept = bcast.folder / bcast.write("kept.txt", "# Shared\n")
    kept.chmod(0o640)
    expected_file(bcast).parent.mkdir(parents=True)
    link(kept, expected_file(bcast))
    bcast.fake("--case", CASE, faults="refuse@3x1", status=1)
    bcast.bless()
    assert expected_file(bcast).samefile(kept)
    assert "status: runtime-error" in kept.read_text()
    bcast.fake("--case", CASE, faults="refuse@3x1")
    assert kept.stat().st_mode & 0o777 == 0o640


def test_a_widened_record_allows_the_outcomes_of_both_machines_and_no_other(bcast):
    one, other = "wrong@sub/f32/3x3/3$ refuse@add/f32/3x3/3$", "wrong@mul/f32/3x3/3$ refuse@add/f32/3x3/3$"
    cases = [word for op in ["add", "sub", "mul", "div"] for word in ["--case", f"{op}/f32/3x3/3"]]
    bcast.fake(*cases, faults=one, status=1)
    bcast.bless(faults=one)
    bcast.fake(*cases, faults=other, MESSAGE="another message", status=1)
    file = bcast.folder / f"expected/{FAKE}.txt"
    before = file.read_text().splitlines()
    bcast("bless", "out", "--expected", "expected", "--widen", faults=other, MESSAGE="another message")
    assert set(before) < set(file.read_text().splitlines())
    bcast.fake(*cases, faults=one)
    bcast.fake(*cases, faults=other, MESSAGE="another message")
    bcast.fake(*cases, faults=f"{one} wrong@div/f32/3x3/3$", status=1)
    bcast.fake(*cases, faults="wrong@add/f32/3x3/3$", status=1)


def test_bless_finds_that_an_outcome_rests_on_the_layout_of_the_heap(bcast):
    target = bcast.need("opencv-5.0.0/cpu-classic")
    bcast.fake("--case", "sum/f32/5x16/1x1/1x1/5x16", target=target, status=1)
    assert "Unstable: 1 case had more than one outcome" in bcast.bless()
