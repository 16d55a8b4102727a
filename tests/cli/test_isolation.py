"""A fault costs one case, and nothing that goes wrong ends in a green result."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
import time

import pytest
from conftest import FAKE

CASE = "sub/f32/3x1/1x3"
SOME = ["grid-onnx", "--filter", "output rank is at most 3"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("fault", "status", "detail"),
    [
        ("wrong", "wrong-value", "out[0,0]"),
        ("shape", "wrong-shape", "3x3x1"),
        ("refuse", "runtime-error", "refused"),
        ("decline", "unsupported", "declined"),
        ("fallback", "fallback", "planted"),
        ("segv", "crash", "Segmentation"),
        ("abort", "crash", "assertion failed"),
        ("kill", "crash", "Killed"),
        ("killserver", "crash", "worker ended"),
        ("exit", "crash", "without a result"),
        ("sticky", "crash", "unusable"),
        ("type", "wrong-type", "f64"),
        ("hang", "timeout", "no result"),
        ("flood", "timeout", "no result"),
        ("nonsense", "crash", "without a result"),
        ("overrun", "unstable", "outside a buffer"),
        ("damage", "unstable", "damages later cases"),
    ],
)
def test_a_fault_costs_one_case(bcast, fault, status, detail):
    output = bcast.fake(*SOME, "--timeout", 1, faults=f"{fault}@{CASE}$", status=1)
    assert bcast.failures() == {CASE: status}
    assert len(bcast.results()) == 196
    assert detail in bcast.results()[CASE]["detail"]
    assert "\x1b" not in output
    wait_until(lambda: not bcast.workers_alive())


@pytest.mark.parametrize(("fault", "blamed"), [("expose", {}), ("damage", {"mul/f32/2/2": "unstable"})])
def test_a_case_is_not_blamed_for_exposing_the_damage_of_one_that_failed(bcast, fault, blamed):
    cases = bcast.write("cases.txt", "add/f32/2/2\nmul/f32/2/2\nsub/f32/2/2\n")
    bcast.fake("--cases", cases, faults=f"wrong@add latent@add {fault}@mul", status=1)
    assert bcast.failures() == {"add/f32/2/2": "wrong-value", **blamed}


def test_a_chatty_engine_passes_quietly(bcast):
    assert len(bcast.fake(*SOME, faults=f"chatter@{CASE}$")) < 1000


def test_results_do_not_depend_on_jobs_or_sharing(bcast):
    faults = "segv@/3x3/1x wrong@/1x3x1/ refuse@/3x1x1x3$ damage@f32/3x3x3/3x3x1$"
    for out, options in {"one": ["--jobs", 1], "four": ["--jobs", 4]}.items():
        bcast.fake("grid-onnx", *options, out=out, faults=faults, status=1)
    assert bcast.text("results.csv", out="one") == bcast.text("results.csv", out="four")
    assert bcast.failures(out="one")["sub/f32/3x3x3/3x3x1"] == "unstable"


def test_a_refusal_is_judged_by_its_control(bcast):
    cases = ["--case", "add/f32/2x3/2x4", "--case", "add/f32/4/4", "--case", "mul/f32/2x3/2x4", "--case", "mul/f32/4/4"]
    bcast.fake(*cases, faults="refuse@add/f32/4 refuse@mul", status=1)
    assert [row["status"] for row in bcast.results().values()] == [
        "pass",
        "runtime-error",
        "unsupported",
        "unsupported",
    ]


def test_an_engine_that_always_crashes_is_blamed_for_each_case(bcast):
    bcast.fake("--case", CASE, "--case", "add/f32/2/2", faults="segv@/", status=1)
    assert bcast.counts() == {"crash": 2}


@pytest.mark.parametrize("script", ["echo cannot load libengine.so; exit 127", "exit 0", "echo nonsense >&3; sleep 1"])
def test_a_worker_that_cannot_start_is_an_error(bcast, script):
    bcast.fake("--case", CASE)
    bcast.add_fake("1.0.0", script=script)
    assert "cannot start" in bcast.fake("--case", CASE, status=2)
    assert not (bcast.folder / "out" / FAKE / "report.md").exists()


def test_a_missing_device_is_skipped_with_its_reason(bcast):
    bcast.fake("--case", CASE, target="fake-1.0.0/gpu", HAS_GPU="yes")
    assert "no such device here" in bcast.fake("--case", CASE, target="fake-1.0.0/gpu", status=77)
    assert "Skipped" in bcast.text("report.md", "fake-1.0.0/gpu")
    bcast.fake("--case", CASE, "--target", FAKE, target="fake-1.0.0/gpu", status=77)


def test_a_slow_starting_device_finds_the_same_faults(bcast):
    bcast.fake(*SOME, target="fake-1.0.0/gpu", HAS_GPU="yes", faults=f"wrong@f32/3x3/ sticky@{CASE}$", status=1)
    assert bcast.counts("fake-1.0.0/gpu") == {"pass": 181, "wrong-value": 14, "crash": 1}


def test_a_case_too_large_for_memory_is_skipped_and_not_passed(bcast):
    output = bcast.fake("--case", "add/f32/100000x1/1x100000", "--memory", 1, status=77)
    assert "needs 120 GB" in output
    assert bcast.counts() == {"skipped": 1}
    assert "needs 120 GB" in bcast("repro", "add/f32/100000x1/1x100000", "-t", FAKE, "--memory", 1, status=77)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faults", "status", "exit_status"),
    [("greedy@4200", "runtime-error", 1), ("greedy@4200 cramped@4200", "skipped", 77)],
)
def test_a_failed_allocation_is_excused_only_where_memory_is_short(bcast, faults, status, exit_status):
    bcast.fake("--case", "add/f32/4200x1/1x4200", faults=faults, status=exit_status)
    assert bcast.counts() == {status: 1}


def start_hanging_run(bcast):
    process = bcast.start(
        "run", "grid-onnx", "-t", FAKE, "-o", "out", "-j", 1, "--timeout", 100, faults="hang@f32/3x3x3x3x1/1$"
    )
    wait_until(lambda: bcast.workers_alive() and (bcast.folder / "out" / FAKE / "run.json").exists())

    def is_stuck():
        before = bcast.workers_alive()
        time.sleep(0.5)
        states = subprocess.run(["ps", "-o", "wchan=", "-p", b",".join(before)], capture_output=True).stdout
        return len(before) == 2 and before == bcast.workers_alive() and b"-" not in states.split()

    wait_until(is_stuck)
    return process


def test_ctrl_c_keeps_partial_results(bcast):
    process = start_hanging_run(bcast)
    process.send_signal(signal.SIGINT)
    assert "Partial" in process.communicate()[0]
    assert process.returncode == 130
    assert 2000 < len(bcast.results()) < 3844
    assert json.loads(bcast.text("run.json"))["state"] == "partial"
    assert "Partial" in bcast.text("report.md")
    assert "<error" in bcast.text("junit.xml")
    wait_until(lambda: not bcast.workers_alive())
    assert "partial" in bcast.bless(status=2)
    assert "partial" in bcast("diff", "out", "out", status=2)
    assert "partial" in bcast("report", "out", status=2)


def test_a_killed_supervisor_leaves_no_worker_and_no_verdict(bcast):
    bcast.fake("--case", CASE)
    process = start_hanging_run(bcast)
    assert "another bcast is writing" in bcast.fake("--case", CASE, status=2)
    process.kill()
    process.communicate()
    wait_until(lambda: not bcast.workers_alive())
    assert sorted(os.listdir(bcast.folder / "out" / FAKE)) == ["results.csv", "run.json"]
    assert "did not finish" in bcast("explain", "out", status=2)


def test_a_full_disk_is_an_error(bcast):
    # A limit on file size fails writes as a full disk does. It must leave room for the memory shared with workers.
    limit = 6 << 20
    result = subprocess.run(
        [bcast.program, "run", "standard", "-t", FAKE, "-o", "out"],
        cwd=bcast.folder,
        env={**bcast.env, "FAULTS": "decline@/"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 2
    assert re.fullmatch(r"bcast: cannot write .*results.csv: File too large\n", result.stderr)
    assert os.listdir(bcast.folder / "out" / FAKE) == ["run.json"]
    wait_until(lambda: not bcast.workers_alive())


def test_only_a_terminal_shows_progress(bcast):
    ours, theirs = pty.openpty()
    command = [bcast.program, "run", *SOME, "-t", FAKE]
    subprocess.run(command, cwd=bcast.folder, env={**bcast.env, "FAULTS": "slow@/"}, stderr=theirs, check=True)
    assert re.search(r"\d+ of 196, \d+/s", os.read(ours, 65536).decode())
    assert not re.search(r"[\r\x1b]", bcast.fake(*SOME, faults="slow@/"))


def test_invalid_shapes_pass_only_if_the_same_case_runs_with_valid_ones(bcast):
    bcast.fake(
        "--case", "add/f32/2x3/2x4", "--case", "add/f32/2x3/const:2x4", faults="refuse@add/f32/2x3/2x3", status=1
    )
    assert bcast.failures() == {"add/f32/2x3/2x4": "unsupported"}


def test_a_default_run_keeps_results_of_a_device_that_is_not_here(bcast):
    bcast.fake("--case", CASE, target="fake-1.0.0/gpu", HAS_GPU="yes")
    assert "left out" in bcast("run", "--case", "add/f32/2x3/2x3", "-o", "out")
    assert bcast.counts("fake-1.0.0/gpu") == {"pass": 1}


def test_a_wild_write_cannot_turn_an_earlier_pass_into_this_ones(bcast):
    bcast.fake("--case", CASE, faults=f"scribble@{CASE}", status=1)
    assert bcast.failures() == {CASE: "crash"}


@pytest.mark.parametrize(("free", "status", "exit_status"), [(80e9, "runtime-error", 1), (1e8, "skipped", 77)])
def test_a_device_that_runs_out_is_excused_only_if_it_lacks_room(bcast, free, status, exit_status):
    settings = {"faults": "refuse@4200", "MESSAGE": "out of memory", "FREE_DEVICE_BYTES": str(int(free))}
    bcast.fake("--case", "add/f32/4200x1/1x4200", status=exit_status, **settings)
    assert bcast.counts() == {status: 1}


def test_a_slip_in_a_runner_is_no_refusal(bcast):
    invalid = "add/f32/2x3/2x4"
    assert f"its own code failed on {invalid}" in bcast.fake("--case", invalid, faults="slip@2x4", status=2)
    assert "its own code" in bcast.fake("--case", CASE, faults=f"refuse@{CASE}", MARKS_REFUSALS="yes", status=2)


def test_missing_proof_of_placement_is_no_pass_and_no_fallback(bcast):
    bcast.fake("--case", CASE, faults="unproved@/", status=1)
    assert bcast.failures() == {CASE: "unproved"}
    assert "fallback" not in bcast.text("report.md") + bcast.text("listing.md")


def test_a_buffer_out_of_all_proportion_is_not_filled(bcast):
    bcast.fake("--case", "add/f32/2x3/3", faults="lavish@add")
