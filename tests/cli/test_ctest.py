"""What CTest shows of a run."""

import os
import re

from conftest import BUILD, FAKE, shell


def test_ctest_fails_skips_and_reports(bcast):
    def ctest(*options, faults="", status=0, required=()):
        folder = bcast.folder
        shell(
            BUILD / "bin/bcast-conformance",
            "--workers",
            folder / "workers",
            "--expected",
            folder / "expected",
            "--reports",
            folder / "out",
            "--suites",
            "grid",
            "grid-onnx",
            *required,
            f"--write-ctest={folder / 'CTestTestfile.cmake'}",
        )
        return shell(
            "ctest",
            "-j4",
            "--output-on-failure",
            *options,
            cwd=folder,
            env={**os.environ, "FAULTS": faults},
            status=status,
        )

    output = ctest("-L", "broadcast")
    assert re.search(r"fake-1.0.0/cpu/grid/sum \.* +Passed", output)
    assert re.search(r"fake-1.0.0/gpu/grid/sum \.*\**Skipped", output)
    bcast.fake("grid", "grid-onnx", out="direct")
    assert bcast.text("results.csv") == bcast.text("results.csv", out="direct")
    assert "no such device here" in bcast.text("report.md", "fake-1.0.0/gpu")

    output = ctest("-L", "cpu", faults="wrong@sub/f32/3x3/", status=1)
    assert f"Rerun: bcast run --target {FAKE} --case sub/f32/3x3/1 " in output
    assert "Gate failed: 62 new failures" in bcast.text("report.md")
    ctest("-R", "cpu/grid/sum")
    assert "Partial" in bcast.text("report.md")
    assert "This target is required" in ctest("-L", "gpu", required=["--require", "gpu"], status=1)
    assert "No target has the required device" in ctest(required=["--require", "cuda"], status=1)
