"""Encrypted MindRecord files. They are decrypted into memory, so reading leaves no plain copy on disk."""

import os
import shutil
from typing import Any

from mindspore._native import checkpoint, mindrecord

_MARK = b"ENCRYPT"
_key: list[Any] = []


def set_enc_key(enc_key: str | None) -> None:
    """Sets the key of 16, 24 or 32 bytes with which files are written and read, or None for no encryption."""
    if enc_key is not None and not isinstance(enc_key, str):
        raise ValueError(f"set_enc_key: 'enc_key' must be a str or None, got a {type(enc_key).__name__}")
    _key[:] = [] if enc_key is None else [checkpoint.key(enc_key.encode(), "AES-GCM")]


def _check_mode(call: str, mode: Any) -> None:
    if callable(mode):
        raise NotImplementedError(f"{call}: a function is not supported; the mode can only be 'AES-GCM'")
    if mode != "AES-GCM":
        raise ValueError(f"{call}: the mode must be 'AES-GCM', got {mode!r}")


def set_enc_mode(enc_mode: Any = "AES-GCM") -> None:
    """Chooses how files are encrypted. There is only "AES-GCM"."""
    _check_mode("set_enc_mode", enc_mode)


def set_dec_mode(dec_mode: Any = "AES-GCM") -> None:
    """Chooses how files are decrypted. There is only "AES-GCM", which None stands for too."""
    _check_mode("set_dec_mode", "AES-GCM" if dec_mode is None else dec_mode)


def decrypted(path: str) -> bytes | None:
    """The plain bytes of a file, or None if it is not encrypted."""
    with open(path, "rb") as file:
        is_plain = file.read(10)[8:] == b'{"' or (file.seek(0) == 0 and file.read(6) == b"SQLite")
        file.seek(max(os.path.getsize(path) - len(_MARK), 0))
        if is_plain or file.read() != _MARK:
            return None
    if not _key:
        raise RuntimeError(f"{path!r} is encrypted; give its key to set_enc_key")
    try:
        return mindrecord.decrypt(path, _key[0])
    except ValueError as error:
        raise RuntimeError(*error.args) from None


def copy_plain(path: str, target: str) -> None:
    if (plain := decrypted(path)) is None:
        shutil.copyfile(path, target)
    else:
        with open(target, "wb") as file:
            file.write(plain)


def encrypt_in_place(path: str) -> None:
    if _key:
        mindrecord.encrypt(path, f"{path}.sealed", _key[0])
        os.replace(f"{path}.sealed", path)
