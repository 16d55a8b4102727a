import csv
import os
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BCAST_BUILD", ROOT / "build")).resolve()
FAKE = "fake-1.0.0/cpu"


def shell(*command, status=0, **settings):
    result = subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **settings
    )
    assert (result.returncode == 0) == (status == 0), result.stdout
    return result.stdout


def installed_trees():
    """The tree of each unlabelled engine that ctest -L broadcast runs, by its name."""
    trees = {}
    for entry in BUILD.glob("engines/*.txt"):
        _, tree, label = entry.read_text().split("\n")[:3]
        if not label:
            trees[(BUILD / "libexec/bcast" / entry.stem / "targets.txt").read_text().split("/")[0]] = tree
    return trees


class Bcast:
    """Runs the program in a scratch folder, with real workers and with one whose faults a test plants."""

    def __init__(self, folder):
        self.folder = folder
        self.program = BUILD / "bin/bcast"
        self.env = {**os.environ, "BCAST_WORKERS": f"{folder / 'workers'}:{BUILD / 'tests/workers'}"}
        self.env["PATH"] = f"{self.program.parent}:{os.environ['PATH']}"
        self.add_fake("1.0.0")

    def add_fake(self, version, label="", script=None):
        folder = self.folder / "workers" / (version + label)
        folder.mkdir(parents=True, exist_ok=True)
        worker = folder / "bcast-worker"
        # The folder's name in the command line lets a test find the processes that are its own.
        program = shlex.quote(str(BUILD / "tests/faulty-worker"))
        worker.write_text(f'#!/bin/bash\nVERSION={version} exec -a "$0" {program} "$@"\n')
        worker.chmod(0o755)
        subprocess.run([worker, "--manifest", folder / "targets.txt", label], check=True)
        if script is not None:
            worker.write_text(f"#!/bin/sh\n{script}\n")

    def start(self, *arguments, faults="", **env):
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, "FAULTS": faults, **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __call__(self, *arguments, status=0, **settings):
        process = self.start(*arguments, **settings)
        output = process.communicate(timeout=600)[0]
        assert process.returncode in (status if isinstance(status, tuple) else (status,)), output
        return output

    def fake(self, *arguments, out="out", target=FAKE, **settings):
        return self("run", *arguments, "--target", target, "--out", out, "--expected", "expected", **settings)

    def bless(self, out="out", **settings):
        return self("bless", out, "--expected", "expected", **settings)

    def need(self, target):
        manifests = [*BUILD.glob("libexec/bcast/*/targets.txt"), *BUILD.glob("tests/workers/*/targets.txt")]
        if not any(f"{target}\t" in manifest.read_text() for manifest in manifests):
            pytest.skip(f"{target} is not installed")
        return target

    def text(self, name, target=FAKE, out="out"):
        return (self.folder / out / target / name).read_text()

    def results(self, target=FAKE, out="out"):
        return {row["case"]: row for row in csv.DictReader(self.text("results.csv", target, out).splitlines())}

    def failures(self, target=FAKE, out="out"):
        return {case: row["status"] for case, row in self.results(target, out).items() if row["status"] != "pass"}

    def counts(self, target=FAKE, out="out"):
        return Counter(row["status"] for row in self.results(target, out).values())

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def rerun(self, text, **settings):
        """Types the first rerun command in a text."""
        return self(*shlex.split(re.search(r"Rerun: `?bcast ([^`\n]*)", text)[1]), **settings)

    def workers_alive(self):
        return subprocess.run(["pgrep", "-f", str(self.folder / "workers")], capture_output=True).stdout.split()


@pytest.fixture
def bcast(tmp_path):
    return Bcast(tmp_path)
