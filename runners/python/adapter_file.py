"""Loads an adapter, and holds it to its interface."""

import importlib
import inspect
import math
import re
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[dict[str, np.ndarray]], list[np.ndarray]]

# By ONNX's number for each.
TYPE_NAMES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool"}
TYPE_NAMES |= {10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16"}
TYPE_CODES = {name: code for code, name in TYPE_NAMES.items()}
UNTOUCHED = "untouched"


class AdapterError(Exception):
    """The adapter's own mistake, for which no engine may be blamed."""


class PackageError(AdapterError):
    """This interpreter lacks something that the adapter needs."""


class NotApplicableError(Exception):
    """The case cannot be put to the engine, which says nothing against it."""


def dtype_of(code: int) -> np.dtype:
    if TYPE_NAMES[code] != "bfloat16":
        return np.dtype(TYPE_NAMES[code])
    try:
        scalar: type[np.generic] = importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        raise NotApplicableError("NumPy has no bf16 without the package ml_dtypes") from None
    return np.dtype(scalar)


def refusal_in(error: BaseException) -> str:
    """By its first cause, whose type is named where that says something."""
    while error.__cause__ is not None:
        error = error.__cause__
    return str(error) if type(error) is RuntimeError and str(error) else f"{type(error).__name__}: {error}"


def kind_of(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Compiled code may have no signature to read.
        pass
    return True


class Adapter:
    def __init__(self, file: str, argument: str) -> None:
        self.file = file
        self.module = types.ModuleType("bcast_adapter")
        self.module.__file__ = file
        sys.modules[self.module.__name__] = self.module
        # Last, so that a file which is named after its engine hides no package.
        sys.path.append(str(Path(file).parent))
        sys.argv = [file, argument] if argument else [file]
        try:
            exec(compile(Path(file).read_bytes(), file, "exec"), vars(self.module))
            self.is_optimiser = self.has("transform", 1)
            if self.is_optimiser == self.has("load", 2):
                raise AdapterError(f"{file} must define either load(model, device) or transform(model), and not both")
            if self.is_optimiser:
                self.runtime = importlib.import_module("onnxruntime")
        except AdapterError:
            raise
        except (Exception, SystemExit) as error:
            raise self.own_error(error) from None
        self.name = self.word("NAME", self.setting("NAME", None), r"[A-Za-z0-9_][\w.-]*")
        self.version = self.word("VERSION", self.setting("VERSION", None), r"[A-Za-z0-9][\w.+-]*")
        devices = self.setting("DEVICES", ["cpu"])
        if not isinstance(devices, list | tuple) or not devices:
            raise AdapterError(f"{file}: DEVICES must be a list such as ['cpu'], and is {devices!r}")
        names = [self.word("each of DEVICES", each, r"[A-Za-z0-9][\w.-]*") for each in devices]
        self.devices = ["cpu"] if self.is_optimiser else list(dict.fromkeys(names))

    def setting(self, name: str, otherwise: Any) -> Any:
        if otherwise is None and not hasattr(self.module, name):
            raise AdapterError(f"{self.file} does not define {name}")
        return getattr(self.module, name, otherwise)

    def number_for(self, name: str, device: str, otherwise: int) -> int:
        table = self.setting(name, {})
        number = table.get(device, otherwise) if isinstance(table, dict) else None
        if not isinstance(number, int | float) or not otherwise <= number <= 100_000:
            raise AdapterError(f"{self.file}: {name} must give devices positive numbers, as in {{'cpu': 60}}")
        return math.ceil(number)

    def word(self, name: str, value: object, pattern: str) -> str:
        """It becomes part of paths and commands."""
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise AdapterError(f"{self.file}: {name} must be text of letters, digits, dots and dashes, not {value!r}")
        return str(value)

    def has(self, name: str, arguments: int) -> bool:
        function = getattr(self.module, name, None)
        if function is not None and not (callable(function) and takes(function, arguments)):
            raise AdapterError(f"{self.file}: {name} must be a function of {arguments} argument(s)")
        return function is not None

    def own_error(self, error: BaseException) -> AdapterError:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if self.holds(frame)]
        place = f"{self.file}, line {lines[-1]}" if lines else self.file
        if isinstance(error, ModuleNotFoundError):
            return PackageError(f"{place}: {sys.executable} has no package '{error.name or error}'")
        return AdapterError(f"{place}: {type(error).__name__}: {error}")

    def holds(self, frame: types.FrameType) -> bool:
        return frame.f_code.co_filename == self.file

    def is_own(self, error: Exception) -> bool:
        """Whether a name or a package is missing, as opposed to an engine refusing a model."""
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        files = [Path(each.f_code.co_filename) for each in frames if each.f_code.co_name != "__getattr__"] or [Path()]
        is_slip = (
            isinstance(error, NameError | AttributeError | ImportError) and files[-1].parent == Path(self.file).parent
        )
        lacks_library = isinstance(error, OSError) and files[-1].parent.name == "ctypes"
        if is_slip or lacks_library or isinstance(error, ModuleNotFoundError | FileNotFoundError):
            return True
        return isinstance(error.__cause__, Exception) and self.is_own(error.__cause__)

    def preload(self, device: str) -> None:
        try:
            if self.has("preload", 1):
                self.module.preload(device)
        except Exception as error:
            raise self.own_error(error) from None

    def load(self, model: bytes, device: str) -> Run:
        if self.is_optimiser:
            return self.on_runtime(model if device == UNTOUCHED else self.transformed(model))
        run: Run = self.module.load(model, device)
        if not callable(run):
            raise AdapterError(f"{self.file}: load must return a function of the inputs, and returned {kind_of(run)}")
        return run

    def transformed(self, model: bytes) -> bytes:
        result = self.module.transform(model)
        if not isinstance(result, bytes | bytearray):
            raise AdapterError(f"{self.file}: transform must return a model as bytes, and returned {kind_of(result)}")
        return bytes(result)

    def on_runtime(self, model: bytes) -> Run:
        options = self.runtime.SessionOptions()
        options.graph_optimization_level = self.runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            session = self.runtime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
        except self.runtime.capi.onnxruntime_pybind11_state.NotImplemented as error:
            raise NotApplicableError(f"the runtime has no kernel for the model: {error}") from None
        except Exception as error:
            raise RuntimeError(f"what comes out is no valid model: {error}") from None
        # An optimiser may drop an input that it has made needless.
        names = {each.name for each in session.get_inputs()}

        def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
            outputs = session.run(None, {name: array for name, array in inputs.items() if name in names})
            if not outputs or not all(isinstance(each, np.ndarray) for each in outputs):
                raise RuntimeError("the model has lost its output")
            return list(outputs)

        return run

    def outputs(self, run: Run, inputs: dict[str, np.ndarray], count: int) -> list[np.ndarray]:
        try:
            outputs = run(inputs)
        except TypeError:
            if takes(run, 1):
                raise
            raise AdapterError(f"{self.file}: what load returns must take one argument, a dict of arrays") from None
        if self.is_optimiser and len(outputs) != count:
            raise RuntimeError(f"the model now has {len(outputs)} outputs, and had {count}")
        wanted = f"{self.file}: what load returns must give a list of {count} NumPy array(s), and gave"
        if not isinstance(outputs, list | tuple):
            raise AdapterError(f"{wanted} {kind_of(outputs)}")
        if len(outputs) != count:
            raise AdapterError(f"{wanted} a list of {len(outputs)}")
        for output in outputs:
            if not isinstance(output, np.ndarray | np.generic):
                raise AdapterError(f"{wanted} a list with {kind_of(output)}")
        return [np.asarray(each, each.dtype.newbyteorder("="), order="C") for each in outputs]
