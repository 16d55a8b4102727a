"""ONNX Runtime's Python package, with a device for each of its providers."""

import os
import re

import numpy as np
import onnxruntime as ort

PROVIDERS = {each.removesuffix("ExecutionProvider").lower(): each for each in ort.get_available_providers()}
# It calls remote models and has no kernels.
PROVIDERS.pop("azure", None)

NAME = "onnxruntime"
VERSION = ort.__version__.replace("+", ".") + "+python"
DEVICES = sorted(PROVIDERS, key=lambda device: device != "cpu")
COMPILE_SECONDS = {device: 120 for device in DEVICES if device not in ("cpu", "cuda")}

# TF32 keeps 10 bits, so a Conv or MatMul beside the node under test would make it look wrong.
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
ort.set_default_logger_severity(4)
NoKernel = ort.capi.onnxruntime_pybind11_state.NotImplemented
# A model of one Relu, as `onnx.helper` serialises it.
PROBE = bytes.fromhex(
    "08083a330a0c0a0178120179220452656c751201675a0f0a0178120a0a08080112040a020801620f0a0179120a0a08080112040a0208014202100e"
)


def as_native(error: Exception) -> Exception:
    """In the C API's words, so that the native runner's expected files fit."""
    kind = NotImplementedError if isinstance(error, NoKernel) else RuntimeError
    return kind(re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error)))


def session_for(model: bytes, device: str, device_only: bool) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if device != "cpu":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(device_only)))
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    provider = (PROVIDERS[device], {"use_tf32": "0"} if device == "cuda" else {})
    try:
        session = ort.InferenceSession(model, options, [provider], enable_fallback=False)
    except Exception as error:
        raise as_native(error) from None
    if PROVIDERS[device] not in session.get_providers():
        raise RuntimeError(f"{PROVIDERS[device]} did not start")
    return session


def device_of_tested_node(session: ort.InferenceSession) -> str | None:
    """Releases before 1.24 do not say."""
    for part in getattr(session, "get_provider_graph_assignment_info", list)():
        if any(node.name == "tested" for node in part.get_nodes()):
            return str(part.ep_name).removesuffix("ExecutionProvider").lower()
    return None


class Model:
    device: str | None

    def __init__(self, model: bytes, device: str) -> None:
        try:
            self.session = session_for(model, device, device_only=True)
            self.device = device
        except Exception:
            if device == "cpu":
                raise
            self.session = session_for(model, device, device_only=False)
            self.device = device_of_tested_node(self.session)

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        if any(each.dtype.kind == "V" for each in inputs.values()):
            raise NotImplementedError("the package takes no array of bf16")
        try:
            outputs = self.session.run(None, inputs)
        except Exception as error:
            raise as_native(error) from None
        if any(each is None for each in outputs):
            raise RuntimeError("the output has no data")
        return list(outputs)


def load(model: bytes, device: str) -> Model:
    return Model(model, device)


def is_healthy(device: str) -> bool:
    if device != "cpu":
        session_for(PROBE, device, device_only=False).run(None, {"x": np.zeros(1, np.float32)})
    return True


def describe(device: str) -> str:
    is_healthy(device)
    return "" if device == "cpu" else f"the provider {device}"
