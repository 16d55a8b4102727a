"""Runs the commands of the manual, page by page, and the examples of --help."""

import re
import subprocess

import pytest
from conftest import ROOT
from test_scan import attention, save

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# These build or measure for minutes, need a GPU, or are the very run that this test is part of. test_shipping.py and
# scripts/test run the ones that can be run; here the file that each names must exist.
NOT_RUN_HERE = ("scripts/", "bench/compare", "cmake ", "cpack ", "ctest ", "gpu-bundle/", "build/bench/", "export PATH")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(bcast, page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for target in re.findall(r"--target (\S+/cpu)\b", text):
        bcast.need(target)
    save(bcast, attention(), opset=20)
    for name, content in re.findall(r"```toml\n# (\S+)\n(.*?)```", text, re.S):
        bcast.write(name, content)
    for command in "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines():
        if command.startswith(NOT_RUN_HERE):
            assert not command.startswith(("scripts/", "bench/")) or (ROOT / command.split()[0]).exists()
            continue
        result = subprocess.run(command, shell=True, cwd=bcast.folder, env=bcast.env, capture_output=True, text=True)
        assert result.returncode == (1 if command.endswith("# exits 1") else 0), command + result.stdout + result.stderr


def test_every_command_has_help_with_examples(bcast):
    commands = re.findall(r"(?m)^  ([a-z]+)  ", bcast("--help"))
    assert len(commands) == 11
    for command in commands:
        assert f"Examples:\n  bcast {command}" in bcast(command, "--help")
