"""Reading and writing the user's files. A failure is a `DeriveError` that names the file."""

import shutil
from os import PathLike
from pathlib import Path
from uuid import uuid4

from derive.errors import DeriveError


def read_text(path: str | PathLike[str]) -> str:
    """Read a UTF-8 file, dropping a byte-order mark and normalising line ends."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DeriveError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DeriveError(f"cannot read {path}: it is not UTF-8 text (byte {error.start})") from error


def write_atomically(path: str | PathLike[str], content: str | bytes) -> None:
    """Replace the file whole, or leave it as it was."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or a device is written to, never replaced
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise DeriveError(f"cannot write {path}: {error.strerror}") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
