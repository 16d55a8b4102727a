"""CTest, the installed package, bundles, the examples and the layout of the source."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, FAKE, ROOT


def shell(*command, status=0, **settings):
    result = subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **settings
    )
    assert (result.returncode == 0) == (status == 0), result.stdout
    return result.stdout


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


def some_opencv():
    """The name and the tree of an OpenCV that ctest -L broadcast runs."""
    entries = [entry for entry in sorted(BUILD.glob("engines/opencv-*.txt")) if not entry.read_text().split("\n")[2]]
    names = {
        (BUILD / "libexec/bcast" / entry.stem / "targets.txt").read_text().split("/")[0]: entry for entry in entries
    }
    return min(names), names[min(names)].read_text().split("\n")[1]


@pytest.fixture
def prefix(tmp_path):
    """The unpacked archive, in a place that it was not built for."""
    shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "package")
    shutil.unpack_archive(next((tmp_path / "package").glob("*.tar.gz")), tmp_path / "a prefix")
    return next((tmp_path / "a prefix").iterdir())


def build_and_test(example, folder, *options):
    shell("cmake", "-G", "Ninja", "-S", ROOT / "examples" / example, "-B", folder, *options)
    shell("cmake", "--build", folder, "--parallel", 2)
    return shell(
        "ctest", "--test-dir", folder, "-L", "broadcast", "--output-on-failure", "--no-tests=error", "-E", "openvino/"
    )


@pytest.mark.slow
def test_the_package_runs_and_serves_other_projects(prefix, tmp_path):
    name, tree = some_opencv()
    assert "Gate passed" in shell(prefix / "bin/bcast", "run", "smoke", "-t", f"{name}/cpu", cwd=tmp_path)

    output = build_and_test("new-engine", tmp_path / "engine", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert re.search(r"/cpu/grid-onnx/sub \.* +Passed", output)
    assert len((ROOT / "examples/new-engine/runner.cpp").read_text().splitlines()) < 100

    options = [
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DOPENCV_TREE={tree}",
        f"-DEXPECTED={ROOT / 'expected'}",
        "-DSUITES=grid-onnx",
    ]
    assert re.search(
        rf"{name}/cpu/grid-onnx/sub \.* +Passed", build_and_test("gate-opencv", tmp_path / "gate", *options)
    )


@pytest.mark.slow
def test_fetch_content(tmp_path):
    name, tree = some_opencv()
    # The same source folder and flags as the main build's, so that ccache has every object.
    options = [
        "-DBCAST_REPOSITORY=unused",
        f"-DFETCHCONTENT_SOURCE_DIR_BCAST={ROOT}",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -ftree-vectorize",
        "-DBCAST_WARNINGS_AS_ERRORS=ON",
        f"-DOPENCV_TREE={tree}",
        f"-DEXPECTED={ROOT / 'expected'}",
        "-DSUITES=grid-onnx",
    ]
    assert re.search(rf"{name}/cpu/grid-onnx/sub \.* +Passed", build_and_test("gate-opencv", tmp_path, *options))


@pytest.mark.slow
def test_a_bundle_brings_its_libraries(tmp_path):
    name, _ = some_opencv()
    shell(ROOT / "scripts/bundle", tmp_path / "made", name)
    bundle = (tmp_path / "made").rename(tmp_path / "moved bundle")
    assert "Gate passed" in shell(bundle / "bin/bcast", "run", "smoke", "-t", f"{name}/cpu", cwd=tmp_path, env={})
    for program in [bundle / "bin/bcast", *bundle.glob("libexec/bcast/*/bcast-worker")]:
        libraries = [line for line in shell("ldd", program).splitlines() if re.search("libopencv|libonnx|libfmt", line)]
        assert libraries
        assert all(str(bundle) in line for line in libraries)
    shutil.rmtree(bundle)


LAYERS = ["cli", "suites", "workflows", "reports", "runners", "generators", "rules", "semantics", "support"]


def test_a_folder_includes_only_folders_below_it():
    includes = {}
    for depth, layer in enumerate(LAYERS):
        for source in (ROOT / layer).rglob("*.[ch]pp"):
            name, text = str(source.relative_to(ROOT)), source.read_text()
            includes[name] = re.findall(r'#include "(.*)"', text)
            assert all(LAYERS.index(each.split("/")[0]) >= depth for each in includes[name]), name
            for engine in re.findall(r"#include <(opencv|onnxruntime|ggml|onnx(?=/))", text):
                assert name.startswith("generators/model/" if engine == "onnx" else f"runners/{engine}/"), name
    # Headers that include nothing left in the table come off it. A cycle would stay.
    while leaves := [name for name, needed in includes.items() if not any(each in includes for each in needed)]:
        for name in leaves:
            del includes[name]
    assert not includes
