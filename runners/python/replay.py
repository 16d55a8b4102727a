"""Runs one case from files, for `bcast confirm`: replay.py ADAPTER ARGUMENT. runners/replay.hpp has the format."""

import sys
from pathlib import Path

import numpy as np
from adapter_file import TYPE_CODES, Adapter, dtype_of, refusal_in

# The adapter may move to another folder.
here = Path.cwd()
adapter = Adapter(*sys.argv[1:3])
plan = [line.split() for line in (here / "replay.txt").read_text().splitlines()]
settings = {words[0]: words[1] for words in plan if len(words) == 2}
try:
    run = adapter.load((here / "model.onnx").read_bytes(), settings["device"])
    for number in range(int(settings["runs_in_all"])):
        inputs = {
            words[2]: np.fromfile(here / words[1], dtype_of(int(words[3]))).reshape([int(each) for each in words[4:]])
            for words in plan
            if words[0] == f"input{number}"
        }
        output = adapter.outputs(run, inputs, 1)[0]
        header = " ".join(map(str, [TYPE_CODES[output.dtype.name], *output.shape]))
        (here / f"output_{number}").write_bytes(f"{header}\n".encode() + output.tobytes())
except Exception as error:
    print(f"refused: {refusal_in(error)}")
