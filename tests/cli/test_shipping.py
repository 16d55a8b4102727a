"""The installed package, bundles, and use from another project."""

import re
import shutil

import pytest
from conftest import BUILD, ROOT, installed_trees, shell


def some_opencv():
    return min((name, tree) for name, tree in installed_trees().items() if name.startswith("opencv-"))


@pytest.fixture
def prefix(tmp_path):
    """The unpacked archive, in a place that it was not built for."""
    shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "package")
    shutil.unpack_archive(next((tmp_path / "package").glob("*.tar.gz")), tmp_path / "a prefix")
    return next((tmp_path / "a prefix").iterdir())


def build_and_test(example, folder, *options):
    # Make compiles a fetched project from within its own folder, so that ccache sees the main build's paths.
    shell("cmake", "-G", "Unix Makefiles", "-S", ROOT / "examples" / example, "-B", folder, *options)
    shell("env", f"CCACHE_BASEDIR={folder}", "cmake", "--build", folder, "--parallel", 2)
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
def test_an_older_cxx_library_beside_an_engine_does_not_keep_its_worker_from_starting(prefix, tmp_path):
    engine = tmp_path / "old"
    engine.mkdir()
    for name in ["libengine.so", "libstdc++.so.6.0.10"]:
        shell("c++", "-shared", "-nostdlib", f"-Wl,-soname,{name}", "-xc++", "/dev/null", "-o", engine / name)
    (engine / "libstdc++.so.6").symlink_to("libstdc++.so.6.0.10")
    project = shutil.copytree(ROOT / "examples/new-engine", tmp_path / "project")
    lists = project / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("LIBRARIES", f"LIBRARIES {engine}/libengine.so"))
    assert "Passed" in build_and_test(project, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")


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
    survey = [bundle / "bin/bcast", "survey", "smoke", "grid-onnx", "-t", f"{name}/cpu", "--minutes", 5]
    output = shell(*survey, cwd=tmp_path, env={"PATH": "/usr/bin:/bin", "CXX": "false"})
    assert re.search(r"showed (\d+) of \1 failures", output)
    assert re.search(r"`grid-onnx` .* \| [\d.]+ \| \d+ \| \d+ \| [\d.]+ \|", output)
    for program in [bundle / "bin/bcast", *bundle.glob("libexec/bcast/*/bcast-*")]:
        libraries = [line for line in shell("ldd", program).splitlines() if re.search("libopencv|libonnx|libfmt", line)]
        assert libraries
        assert all(str(bundle) in line for line in libraries)
    assert not re.search("RPATH|RUNPATH", shell("readelf", "--dynamic", *bundle.glob("lib*/*/**/*.so*")))
    shutil.rmtree(bundle)
