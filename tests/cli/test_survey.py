"""One visit to a machine with a GPU, on the fake engine's."""

import shutil
import time

import pytest
from conftest import BUILD

GPU = "fake-1.0.0/gpu"


@pytest.fixture(autouse=True)
def only_the_fake_engine(bcast):
    (bcast.folder / "bin").mkdir()
    (bcast.folder / "share").symlink_to(BUILD / "share")
    bcast.program = shutil.copy(bcast.program, bcast.folder / "bin")
    bcast.env["BCAST_WORKERS"] = str(bcast.folder / "workers")


def test_a_survey_packs_what_is_needed_to_bless_elsewhere(bcast):
    assert "no GPU target is ready" in bcast("survey", status=77)
    faults = "wrong@sub/f32/3x3/ refuse@mul/i32/2x1x4"
    # The fake engine has no reproducer, so nothing is confirmed.
    assert "UNCONFIRMED" in bcast("survey", "smoke", "grid-onnx", faults=faults, HAS_GPU="yes", status=1)
    assert "choose another --out" in bcast("survey", HAS_GPU="yes", status=2)
    shutil.unpack_archive(bcast.folder / "survey.tar.gz", bcast.folder / "home")
    assert len(bcast.results(GPU, "home/survey/results/repeats/2")) == 62
    bcast("report", "home/survey/results/suites", "--out", "report")
    bcast.bless("home/survey/results")
    bcast.fake("smoke", "grid-onnx", target=GPU, faults=faults, HAS_GPU="yes")


def test_a_survey_keeps_to_its_time_and_sets_apart_what_did_not_finish(bcast):
    start = time.monotonic()
    # The engine lacks some neighbours of the witnesses, and has no expected file.
    settings = {"faults": "hang@x3x3x3/via=layer", "HAS_GPU": "yes", "status": 1}
    output = bcast("survey", "--minutes", 0.1, "--timeout", 1000, **settings)
    assert time.monotonic() - start < 100
    assert "`standard` | not run, for lack of time" in output
    assert (bcast.folder / "survey/unfinished/suites/grid" / GPU / "run.json").exists()
    bcast.bless("survey/results")
