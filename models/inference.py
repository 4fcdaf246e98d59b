"""Opens ONNX models on a provider that really works, and never falls back silently."""

import hashlib
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from airfield.errors import EquipmentError, InputError
from airfield.providers import Provider

# Linux builds report to Microsoft unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_RUNTIME_NAMES = {
    Provider.TENSORRT: "TensorrtExecutionProvider",
    Provider.CUDA: "CUDAExecutionProvider",
    Provider.CPU: "CPUExecutionProvider",
}
_FATAL_ONLY = 4
# Protobuf for one more of a model's metadata entries, up to its 64 characters of value.
_SEAL = b"\x72\x54\x0a\x10holdshort_sha256\x12\x40"


def sealed(model: bytes) -> bytes:
    """An ONNX file with its checksum. Damaged weights would load, find nothing, and read clear."""
    return model + _SEAL + hashlib.sha256(model).hexdigest().encode()


def provider_options(provider: Provider, model: bytes) -> list[tuple[str, dict[str, Any]]]:
    """What to ask ONNX Runtime for. TensorRT hands the nodes it cannot run to CUDA."""
    if provider is not Provider.TENSORRT:
        return [(_RUNTIME_NAMES[provider], {})]
    # An engine is valid for one model and one runtime only.
    key = hashlib.sha256(model + onnxruntime.__version__.encode()).hexdigest()[:16]
    cache = str(user_cache_path("holdshort") / "engines" / key)
    options = {
        "trt_fp16_enable": True,
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": cache,
        "trt_timing_cache_enable": True,
        "trt_timing_cache_path": cache,
    }
    return [(_RUNTIME_NAMES[provider], options), (_RUNTIME_NAMES[Provider.CUDA], {})]


def _open_on(model: bytes, provider: Provider, threads: int) -> onnxruntime.InferenceSession:
    if _RUNTIME_NAMES[provider] not in onnxruntime.get_available_providers():
        raise EquipmentError("this build of ONNX Runtime does not include it")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    wanted = provider_options(provider, model)
    if cache := wanted[0][1].get("trt_engine_cache_path"):
        Path(cache).parent.mkdir(parents=True, exist_ok=True)
    session = onnxruntime.InferenceSession(model, options, wanted, enable_fallback=0)
    # A provider whose libraries are missing is dropped without an error.
    if session.get_providers()[0] != _RUNTIME_NAMES[provider]:
        raise EquipmentError("its libraries or its GPU were not found")
    session.disable_fallback()
    return session


def open_model(
    path: Path, provider: Provider, threads: int = 1
) -> tuple[onnxruntime.InferenceSession, Provider]:
    """Open a model, and say on which provider. AUTO tries TensorRT, CUDA and then the CPU."""
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    model = path.read_bytes()
    body, seal, _ = model.rpartition(_SEAL)
    if seal and sealed(body) != model:
        raise InputError(f"{path}: the model is damaged: its checksum is wrong")
    for candidate in _RUNTIME_NAMES if provider is Provider.AUTO else [provider]:
        try:
            return _open_on(model, candidate, threads), candidate
        except Exception as error:  # ONNX Runtime's errors share no base class.
            cause = str(error).strip().partition("\n")[0]
    if candidate is Provider.CPU:
        raise InputError(f"{path}: not a usable ONNX model: {cause}")
    raise EquipmentError(f"provider {provider.value} was asked for and cannot run: {cause}")
