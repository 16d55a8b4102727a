"""The order of the source folders."""

import re

from conftest import ROOT

LAYERS = [
    "cli",
    "suites",
    "workflows",
    "reports",
    "gate",
    "defects",
    "runners",
    "store",
    "generators",
    "rules",
    "semantics",
    "support",
]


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
