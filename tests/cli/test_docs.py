"""Types the manual's commands as its reader would, and checks its links and the examples of --help."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, installed_trees, shell
from test_scan import attention, save, value

README = ROOT / "README.md"
CUDA = ROOT / "docs/cuda.md"
# In the order of the README's table, since a page may use what an earlier one made.
PAGES = [README, *(ROOT / link for link in re.findall(r"(?m)^\| \[.*\]\((.*)\)", README.read_text()))]


class Reader:
    """Has a checkout with a build folder of its own, a home folder, and a model."""

    def __init__(self, bcast):
        self.bcast = bcast
        self.home = bcast.folder
        for name in ["scripts", "bench", "examples"]:
            (self.home / name).symlink_to(ROOT / name)
        (self.home / ".venv").symlink_to(BUILD / "pythons/onnx")
        model = attention()
        model.output[0].CopyFrom(value("centred", ["batch", 2, "tokens", "tokens"]))
        save(bcast, model, opset=20)
        # The real home's caches are kept, and the flags are the main build's, so that little is compiled again.
        cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
        self.env = {**os.environ, "HOME": self.home, "XDG_CACHE_HOME": cache, "BCAST_BUILD": self.home / "build"}
        self.env["CCACHE_DIR"] = shell("ccache", "--get-config", "cache_dir").strip()
        self.env["CCACHE_BASEDIR"] = self.home / "build"
        self.env.pop("OpenCV_DIR", None)
        settings = ["BCAST_WARNINGS_AS_ERRORS=ON", "CMAKE_CXX_COMPILER_LAUNCHER=ccache", "BCAST_SUITES=grid-onnx"]
        settings.append(f"BCAST_SLOW_SUITES={self.home / 'few.toml'}")
        bcast.write("few.toml", "ids = ['add/f32/2x3/1x3']")
        shell("cmake", "-S", ROOT, "-B", self.home / "build", "--preset", "default", *(f"-D{s}" for s in settings))

    def follow(self, pages):
        script = []
        for text in [page.read_text() for page in pages]:
            for name, content in re.findall(r"```toml\n# (\S+)\n(.*?)```", text, re.S):
                self.bcast.write(name, content)
            for command in "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines():
                if command.startswith("scripts/test "):  # This test is a part of it.
                    continue
                status = re.search(r"# exits (\d+)|$", command)[1] or 0
                script += [f"echo '$' {shlex.quote(command)}", command, f"[ $? -eq {status} ] || exit 1"]
        shell("bash", "-c", "\n".join(script), cwd=self.home, env=self.env)


@pytest.mark.slow
def test_the_manual_from_front_to_back(bcast):
    for target in ["opencv-4.13.0/cpu", "opencv-5.0.0/cpu", "onnxruntime-1.24.2/cpu"]:
        bcast.need(target)
    reader = Reader(bcast)
    (reader.home / "opencv").mkdir()
    (reader.home / "opencv/build").symlink_to(installed_trees()["opencv-4.13.0"])
    reader.follow([page for page in PAGES if page != CUDA])


@pytest.mark.slow
def test_the_cuda_page(bcast):
    source = os.environ.get("BCAST_OPENCV_SOURCE")
    if not source or not shutil.which("nvcc"):
        pytest.skip("needs the CUDA Toolkit, and OpenCV 4.10.0's source with contrib in BCAST_OPENCV_SOURCE")
    reader = Reader(bcast)
    (reader.home / "opencv").symlink_to(source)
    reader.env["CUDA_VISIBLE_DEVICES"] = ""  # test_engines.py has the checks for a GPU.
    reader.follow([CUDA])


def test_the_readme_lists_every_page_and_links_lead_somewhere():
    assert set(PAGES) == {README, *ROOT.glob("docs/*.md")}
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / file if file else page
            assert linked.exists(), file
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower(), anchor


def test_every_command_has_help_with_examples(bcast):
    commands = re.findall(r"(?m)^  ([a-z]+)  ", bcast("--help"))
    assert len(commands) == 15
    for command in commands:
        assert f"Examples:\n  bcast {command}" in bcast(command, "--help")
