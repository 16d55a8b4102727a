"""The worker of an adapter: host.py LIBRARY ADAPTER ARGUMENT, and then a worker's own arguments.

It imports the adapter once and hands over to the library, which forks for each batch and calls back.
"""

import ctypes
import gc
import json
import os
import platform
import sys
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from adapter_file import Adapter, Run

Reply = dict[str, Any]
Ask = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
BAD_INPUT = 2
CANNOT_RUN = 77
# Holds what an adapter declares, in a worker that must leave importing it to each child.
DECLARATION = "BCAST_DECLARATION"
SOURCE = "BCAST_ADAPTER_SOURCE"


def complain(message: str, status: int) -> NoReturn:
    if file := os.environ.get("BCAST_COMPLAINT"):
        Path(file).write_text(message, "utf-8", "replace")
    print(message, file=sys.stderr, flush=True)
    os._exit(status)


if sys.hexversion < 0x030A0000:
    complain(f"{sys.executable} is Python {platform.python_version()}, and adapters need 3.10", CANNOT_RUN)
# OpenBLAS starts its threads when it is loaded, and threads do not survive a fork.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
try:
    import numpy as np
except ImportError as error:
    complain(f"{sys.executable} cannot import NumPy: {error}", CANNOT_RUN)
sys.path.insert(0, str(Path(__file__).parent))
import adapter_file  # noqa: E402


def declaration_of(adapter: "Adapter", has_threads: bool) -> Reply:
    devices = [
        {"name": name, "compile_seconds": adapter.number_for("COMPILE_SECONDS", name, 0), "starts_slowly": has_threads}
        for name in adapter.devices
    ]
    return {"name": adapter.name, "version": adapter.version, "is_optimiser": adapter.is_optimiser, "devices": devices}


class Host:
    """Each public method is a verb that the library may ask for."""

    adapter: "Adapter"
    device: str
    session: "Run"

    def __init__(self, file: str, argument: str) -> None:
        self.source = file, argument
        self.reply = ctypes.create_string_buffer(0)
        self.outputs: list[np.ndarray] = []
        self.codes: dict[np.dtype, int | None] = {}

    def open(self, device: bytes) -> Reply:
        if not hasattr(self, "adapter"):
            self.adapter = adapter_file.Adapter(*self.source)
        adapter = self.adapter
        self.device = device.decode()
        model = "" if self.device == "cpu" else self.device
        if adapter.has("describe", 1):
            try:
                model = str(adapter.module.describe(self.device))
            except Exception as error:
                if adapter.is_own(error):
                    raise
                return {"error": "unavailable", "message": str(error)}
        build = f"through Python {platform.python_version()} and NumPy {np.__version__}"
        if adapter.is_optimiser:
            build += f", judged on ONNX Runtime {adapter.runtime.__version__} with optimisation off"
        return {
            "device": "cpu" if adapter.is_optimiser else self.device,
            "description": [["engine", f"{adapter.name} {adapter.version}"], ["build", build], ["device", model]],
            "share": min(adapter.number_for("CASES_A_MODEL", self.device, 1), 256),
            "only_f32_matrices": bool(adapter.setting("ONLY_F32_MATRICES", False)),
        }

    def load(self, model: bytes) -> Reply:
        self.session = self.adapter.load(model, self.device)
        return {}

    def unload(self, _: bytes) -> Reply:
        del self.session
        self.outputs = []
        return {}

    def run(self, request: bytes) -> Reply:
        arrays, count = json.loads(request)
        inputs = {}
        for name, code, shape, address in arrays:
            array = inputs[name] = np.empty(shape, adapter_file.dtype_of(code))
            ctypes.memmove(array.ctypes.data, address, array.nbytes)
        self.outputs = self.adapter.outputs(self.session, inputs, count)
        outputs = []
        for output in self.outputs:
            if output.dtype not in self.codes:
                self.codes[output.dtype] = adapter_file.TYPE_CODES.get(output.dtype.name)
            if self.codes[output.dtype] is None:
                return {"error": "wrong-type", "message": f"the output has type {output.dtype}"}
            outputs.append([self.codes[output.dtype], output.shape, output.ctypes.data])
        device = getattr(self.session, "device", None)
        return {"outputs": outputs, "device": device if isinstance(device, str) else ""}

    def check_health(self, _: bytes) -> Reply:
        check = getattr(self.adapter.module, "is_healthy", None)
        try:
            return {"healthy": check is None or bool(check(self.device))}
        except Exception as error:
            if self.adapter.is_own(error):
                raise
            return {"healthy": False}

    def fingerprint(self, _: bytes) -> Reply:
        files = {vars(each).get("__file__") for each in list(sys.modules.values()) if hasattr(each, "__dict__")}
        stats = [os.stat(file) for file in files if isinstance(file, str) and os.path.isfile(file)]
        return {"fingerprint": sum(zlib.crc32(f"{each.st_size} {each.st_mtime_ns}".encode()) for each in stats)}

    def failure(self, verb: bytes, error: BaseException) -> Reply:
        if isinstance(error, SystemExit):
            print(f"sys.exit({error.code!r})", file=sys.stderr, flush=True)
            os._exit(error.code if isinstance(error.code, int) and error.code else 1)
        if isinstance(error, adapter_file.AdapterError) or not hasattr(self, "adapter"):
            return {"error": "fault", "message": str(error)}
        if verb not in (b"load", b"run") or (isinstance(error, Exception) and self.adapter.is_own(error)):
            return {"error": "fault", "message": str(self.adapter.own_error(error))}
        kinds = {adapter_file.NotApplicableError: "not-applicable", NotImplementedError: "unsupported"}
        kind = next((name for each, name in kinds.items() if isinstance(error, each)), "refused")
        message = str(error) if kind != "refused" and str(error) else adapter_file.refusal_in(error)
        return {"error": kind, "message": message[:2000].encode("utf-8", "replace").decode()}

    def answer(self, verb: bytes, address: int, size: int) -> int:
        try:
            reply = getattr(self, verb.decode())(ctypes.string_at(address, size))
        except BaseException as error:
            reply = self.failure(verb, error)
        self.reply = ctypes.create_string_buffer(json.dumps(reply).encode())
        return ctypes.addressof(self.reply)


def main() -> NoReturn:
    command = [sys.executable, *sys.argv]
    library, file, argument, *arguments = sys.argv[1:]
    # The adapter's own folder is all that it should find beside its packages.
    sys.path = [each for each in sys.path if Path(each).resolve() != Path(__file__).resolve().parent]
    host = Host(file, argument)
    os.environ[SOURCE] = json.dumps(host.source)
    declaration = os.environ.pop(DECLARATION, None)
    if declaration is None:
        try:
            host.adapter = adapter_file.Adapter(file, argument)
            if arguments[0] == "--device":
                host.adapter.preload(arguments[1])
            has_threads = len(os.listdir("/proc/self/task")) > 1
            declaration = json.dumps(declaration_of(host.adapter, has_threads))
        except adapter_file.AdapterError as error:
            complain(str(error), CANNOT_RUN if isinstance(error, adapter_file.PackageError) else BAD_INPUT)
        # A forked child would wait for ever for threads that it lacks.
        if has_threads and arguments[0] == "--device":
            os.execve(sys.executable, command, os.environ | {DECLARATION: declaration})
    gc.freeze()
    words = [os.fsencode(each) for each in ["bcast-worker", *arguments]]
    serve = ctypes.CDLL(library).bcast_serve
    os._exit(serve(len(words), (ctypes.c_char_p * len(words))(*words), declaration.encode(), Ask(host.answer)))


if __name__ == "__main__":
    main()
elif __name__ == "__mp_main__":
    # A process that the adapter has spawned, which needs the adapter's functions.
    adapter_file.Adapter(*json.loads(os.environ[SOURCE]))
