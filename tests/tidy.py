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


def flags_by_source(build: Path) -> dict[Path, tuple[str, ...]]:
    found: dict[Path, tuple[str, ...]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags = tuple(
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(("-I", "-D", "-std", "-isystem")) or before == "-isystem"
        )
        source = Path(entry["file"])
        parts = re.findall(r'#include "(.*)"', source.read_text()) if "Unity" in source.parts else [source]
        for part in parts:
            found.setdefault(Path(part).resolve(), flags)
    return found


def check(unit: tuple[tuple[str, ...], Path]) -> bool:
    flags, source = unit
    command = ["clang-tidy-22", "--quiet", f"--header-filter=^{re.escape(str(ROOT))}/", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    print(result.stdout, end="")
    return result.returncode == 0


def main() -> None:
    units = [(flags, source) for source, flags in flags_by_source(Path(sys.argv[1])).items()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(0 if all(list(pool.map(check, units))) else 1)


if __name__ == "__main__":
    main()
