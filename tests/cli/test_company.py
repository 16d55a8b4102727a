"""Failures that need other cases, and passes that need a shared net."""

import pytest
from conftest import FAKE

GPU = "fake-1.0.0/gpu"
SOME = ["grid-onnx", "--filter", "output rank is at most 3"]


def test_an_engine_that_is_wrong_in_every_shared_net_passes_nothing_there(bcast):
    output = bcast.fake("grid-onnx", faults="crowd@/", status=1)
    assert bcast.counts() == {"unstable": 3844}
    for case, row in bcast.results().items():
        assert row["detail"].startswith("wrong-value in one net with another case, and pass by itself")
        assert row["company"].count("+") == 1
        assert case in row["company"].split("+")
    assert "2 unstable" in bcast.rerun(output, faults="crowd@/", status=1)
    bcast.rerun(output)


@pytest.mark.parametrize("target", [FAKE, GPU])
@pytest.mark.parametrize(
    ("fault", "words"),
    [("crowdsegv", "crash"), ("crowdoverrun", "wrote outside a buffer"), ("crowdrefuse", "runtime-error")],
)
def test_a_shared_net_that_fails_as_a_whole_is_traced_to_its_least_company(bcast, target, fault, words):
    case = "sub/f32/3x1/1x3"
    settings = {"faults": f"{fault}@{case}$", "HAS_GPU": "yes", "status": 1}
    output = bcast.fake(*SOME, target=target, **settings)
    company = bcast.results(target)[case]["company"]
    assert bcast.failures(target) == dict.fromkeys(company.split("+"), "unstable")
    assert len(bcast.failures(target)) == 2
    assert bcast.results(target)[case]["detail"].startswith(f"{words} in one net with another case")
    assert "2 unstable" in bcast.rerun(output, **settings)


@pytest.mark.parametrize("fault", ["crowdsegv", "crowdoverrun"])
def test_an_engine_that_breaks_in_every_shared_net_passes_nothing_there(bcast, fault):
    bcast.fake(*SOME, faults=f"{fault}@/", status=1)
    assert bcast.counts() == {"unstable": 196}


def test_a_hang_in_a_shared_net_is_kept(bcast):
    bcast.fake(*SOME, "--timeout", 0.2, faults="crowdhang@/", status=1)
    assert bcast.counts() == {"unstable": 8, "pass": 188}


def test_a_known_crash_does_not_hide_a_failure_of_the_rest_of_its_net(bcast):
    cases = [f"--case=add/f32/{size}/{size}" for size in (2, 3, 4)]
    bcast.fake(*cases, faults="segv@/2/ crowdsegv@/3/", status=1)
    assert [row["status"] for row in bcast.results().values()] == ["crash", "unstable", "unstable"]


@pytest.mark.parametrize("target", [FAKE, GPU])
def test_an_answer_that_depends_on_an_earlier_case_is_no_pass(bcast, target):
    first = "add/f32/2/const:2"
    ids = ["add/f32/2x2/3x1x1", first, *(f"add/f32/{size}/const:{size}" for size in range(3, 12))]
    # A case that is wrong by itself must not be taken for the cause.
    settings = {"faults": f"wrong@/3x1x1 cache@{first} stale@/7/ stale@/9/", "HAS_GPU": "yes", "status": 1}
    bcast.fake(*(f"--case={case}" for case in ids), target=target, **settings)
    assert bcast.failures(target) == {ids[0]: "wrong-value", ids[6]: "unstable", ids[8]: "unstable"}
    assert bcast.results(target)[ids[8]]["company"] == f"{first},{ids[8]}"
    assert "repeated" in bcast("confirm", "out", **settings)


def test_an_engine_that_is_wrong_in_every_net_of_its_own_passes_nothing(bcast):
    bcast.fake("grid-onnx", faults="lonely@/", status=1)
    assert bcast.counts() == {"wrong-value": 3844}


@pytest.mark.parametrize("jobs", [1, 3])
def test_one_audit_that_differs_has_all_cases_of_the_op_run_alone(bcast, jobs):
    # The first case of an op is always audited, and the last is in another batch.
    first, last = "sub/f32/1/1", "sub/f32/3x3x3x3x3/3x3x3x3x3"
    bcast.fake("grid-onnx", "--jobs", jobs, faults=f"lonely@{last}$")
    bcast.fake("grid-onnx", "--jobs", jobs, faults=f"lonely@{first}$ lonely@{last}$", status=1)
    assert bcast.failures() == {first: "wrong-value", last: "wrong-value"}


@pytest.mark.parametrize(("faults", "status"), [("", 0), ("fallback@/", 1)])
def test_right_answers_stand_in_a_shared_net_but_for_a_seeded_share(bcast, faults, status):
    # So that no experiment adds nets of its own.
    bcast.fake("grid-onnx", faults=faults, status=status)
    bcast.bless(faults=faults)
    bcast.fake("grid-onnx", "--jobs", 1, faults=faults, NET_LOG="nets")
    assert bcast.counts() == {"fallback" if faults else "pass": 3844}
    assert 80 < (bcast.folder / "nets").read_text().split().count("1") < 160


def test_a_company_must_be_able_to_share(bcast):
    assert "cannot share" in bcast.fake("--company", "add/f32/2/2+mul/f32/2/2", status=2)
    assert "goes with no suite" in bcast.fake("grid", "--company", "add/f32/2/2", status=2)
