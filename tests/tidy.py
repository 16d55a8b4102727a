"""Runs clang-tidy once on every source file of a build folder, however many workers it is compiled into."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def units_in(build: Path) -> list[tuple[Path, list[str]]]:
    found: dict[frozenset[Path], tuple[Path, list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(("-I", "-D", "-std", "-isystem")) or before == "-isystem"
        ]
        source = Path(entry["file"])
        parts = re.findall(r'#include "(.*)"', source.read_text()) if "Unity" in source.parts else [source]
        found.setdefault(frozenset(Path(part).resolve() for part in parts), (source, flags))
    return list(found.values())


def check(unit: tuple[Path, list[str]]) -> bool:
    source, flags = unit
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter=^{re.escape(str(ROOT))}/"]
    result = subprocess.run(["clang-tidy-22", *options, source, "--", *flags], capture_output=True, text=True)
    print(result.stdout, end="")
    return result.returncode == 0


def main() -> None:
    units = units_in(Path(sys.argv[1]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(0 if all(list(pool.map(check, units))) else 1)


if __name__ == "__main__":
    main()
