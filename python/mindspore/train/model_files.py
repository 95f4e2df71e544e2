"""Exporting networks, and loading MindIR."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mindspore._native import export as native
from mindspore.nn.graph_cell import FuncGraph
from mindspore.train._tracing import Network, cipher_key, described_inputs, file_path, trace

__all__ = ["export", "load", "load_mindir", "save_mindir"]

_TEXTS = ("ir_version", "producer_name", "producer_version", "domain", "model_version", "doc_string")


class ModelProto:
    """The description of a MindIR model, which may be changed. Its graph is kept as it is."""

    __slots__ = ("_model", "user_info", *_TEXTS)

    def __init__(self, data: bytes, file_name: str) -> None:
        self._model, texts, user_info = native.parse(data, file_name)
        self.user_info = dict(user_info)
        for name, text in zip(_TEXTS, texts, strict=True):
            setattr(self, name, text)

    def SerializeToString(self) -> bytes:
        """The bytes of the model's file."""
        texts = [getattr(self, name) for name in _TEXTS]
        return native.serialize(self._model, texts, list(self.user_info), list(self.user_info.values()))


def _cipher(call: str, prefix: str, options: dict[str, Any]) -> tuple[Any, Callable[[Any], Any] | None]:
    """Takes the key and the mode out of `options`, and gives the engine's key or else the user's own cipher."""
    key, mode = options.pop(f"{prefix}_key", None), options.pop(f"{prefix}_mode", "AES-GCM")
    if key is not None and callable(mode):
        return None, lambda source: mode(source, key)
    return cipher_key(call, prefix, key, mode), None


def _refuse(call: str, options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name not in ("dataset", "obf_config", "obf_func"):
            raise TypeError(f"{call}: there is no option '{name}'")
        if value is not None:
            raise NotImplementedError(f"{call}: the option '{name}' is not supported")


def export(net: Network, *inputs: Any, file_name: str | os.PathLike[str], file_format: str, **kwargs: Any) -> None:
    """Writes a Cell or a function as a "MINDIR" or "ONNX" model, and adds the format's extension if it is missing.

    The tensors among `inputs` give the dtypes and shapes of the model's inputs. A size of None, here or in
    `set_inputs`, makes an axis dynamic. `enc_key` encrypts the file with `enc_mode`, which is "AES-GCM", "AES-CBC" or
    "SM4-CBC" for MindIR, or for either format a function of the bytes and the key. `custom_func` may change the
    description of a MindIR model before it is written.
    """
    if file_format not in ("MINDIR", "ONNX"):
        raise ValueError(f"export: 'file_format' must be 'MINDIR' or 'ONNX', got {file_format!r}")
    path, is_onnx = file_path("export", file_name, f".{file_format.lower()}"), file_format == "ONNX"
    key, encrypt = _cipher("export", "enc", kwargs)
    custom_func, _ = kwargs.pop("custom_func", None), kwargs.pop("incremental", None)
    _refuse("export", kwargs)
    if is_onnx and (key is not None or custom_func is not None):
        raise ValueError("export: 'custom_func' and the built-in ciphers are for MindIR only")

    def edit(data: bytes) -> bytes:
        model = ModelProto(data, path)
        custom_func(model)
        return model.SerializeToString()

    program = trace(net, described_inputs(net, inputs), {}, is_onnx)
    if is_onnx:
        native.write_onnx(program, path, [], [], [], True, False, encrypt)
    else:
        native.write_mindir(program, path, None if custom_func is None else edit, key, encrypt)


def _existing(call: str, file_name: object) -> str:
    path = file_path(call, file_name)
    if not os.path.isfile(path):
        raise ValueError(f"{call}: the file '{path}' does not exist")
    return path


def load(file_name: str | os.PathLike[str], **kwargs: Any) -> FuncGraph:
    """The graph of a MindIR file, for `nn.GraphCell`.

    `dec_key` decrypts it with `dec_mode`: a cipher's name, or a function of the path and the key that gives the bytes.
    """
    key, decrypt = _cipher("load", "dec", kwargs)
    _refuse("load", kwargs)
    return FuncGraph(native.load(_existing("load", file_name), key, decrypt))


def load_mindir(file_name: str | os.PathLike[str]) -> ModelProto:
    """The description of a MindIR file, for `save_mindir`."""
    path = _existing("load_mindir", file_name)
    return ModelProto(Path(path).read_bytes(), path)


def save_mindir(model: ModelProto, file_name: str | os.PathLike[str]) -> None:
    """Writes what `load_mindir` gave. The extension is added if it is missing."""
    if not isinstance(model, ModelProto):
        raise TypeError(f"save_mindir: 'model' must be what load_mindir returns, got {type(model).__name__}")
    native.save_mindir(model.SerializeToString(), file_path("save_mindir", file_name, ".mindir"))
