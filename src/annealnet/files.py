"""Writing files so that no old one is harmed and no finished result is lost."""

import os
import re
import secrets
import shutil
import signal
import threading
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Literal

from annealnet.translation import Message, message_of

StrPath = str | os.PathLike[str]
# Tables, pictures and documents are told apart by the suffix, which their writers check.
FileKind = Literal["a model", "an export", "a web page", "a report", "data"]
REPORT_MARK = "A report written by annealnet."  # in the properties of a Word file or a workbook

_SIGNATURES: dict[FileKind, bytes] = {
    "a model": rb'\A.{4}\0{4}\{"',  # safetensors: the length of the header, then the header
    "a web page": rb"\A\s*<!(?i:doctype html)",
    "an export": rb"model exported by annealnet\.",
    "a report": re.escape(REPORT_MARK).encode(),
}


class NewFile(str):
    """A name for an output that is to replace nothing. If it is taken by then, a number is added."""


def paths_among(sources: Iterable[object]) -> list[StrPath]:
    """Those sources that are files, as opposed to DataFrames and models."""
    return [source for source in sources if isinstance(source, (str, os.PathLike))]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` once it is complete.

    A file of another kind is never replaced. If another program holds `path`, as Excel does on Windows,
    the result is kept beside it and the error says where.
    """
    target = _destination(path)
    # The suffix stays last because libraries choose the format by it.
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    with _unwinding_if_terminated():
        try:
            with _naming(path):
                yield scratch
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
            if target.exists():
                check_kind(path, _kind_of(scratch))
                shutil.copymode(target, scratch)
            _move(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    """Replace `path` with UTF-8 text."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would destroy something."""
    sources = [Path(source) for source in inputs if source and Path(source).exists()]
    taken: set[Path] = set()
    for output in filter(None, outputs):
        target = _destination(output)
        if target.exists() and any(target.samefile(source) for source in sources):
            raise ValueError(
                Message(
                    "{path} is also an input, and writing would destroy it. Name another file.", path=output
                )
            )
        if target in taken:
            raise ValueError(Message("{path} is named for two outputs. Give each its own file.", path=output))
        taken.add(target)
        try:
            with suppress(FileNotFoundError):
                target.open("rb+").close()
        except PermissionError:
            raise PermissionError(
                Message(
                    "Cannot write {path}: it is open in another program, or read-only. "
                    "Close it, or name another file.",
                    path=output,
                )
            ) from None


def check_kind(path: StrPath | None, kind: FileKind) -> None:
    """Refuse to put `kind` in the place of something else. `replacing` does so too, but after the work."""
    if path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    if (found := _kind_of(Path(path))) != kind:
        holds = f"is not {kind}" if found == "data" else f"holds {found}"
        raise FileExistsError(f"{path} {holds}, and writing would destroy it. Name another file.")


def unused_name(path: Path) -> Path:
    """`path`, or the first of name-2, name-3 and so on that holds no file."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not (name.exists() or name.is_symlink()))


def _kind_of(path: Path) -> FileKind:
    with path.open("rb") as file:
        start = file.read(1000)
    if start.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as workbook:
            start = workbook.read("docProps/core.xml")
    return next((kind for kind, mark in _SIGNATURES.items() if re.search(mark, start, re.DOTALL)), "data")


def _destination(path: StrPath) -> Path:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(Message("{path} is a folder or a device. Name a file to write.", path=path))
    if not target.parent.is_dir():
        raise FileNotFoundError(
            Message(
                "Cannot write {path}: the folder {folder} does not exist.", path=path, folder=target.parent
            )
        )
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(
            Message("Cannot write {path}: the folder {folder} is read-only.", path=path, folder=target.parent)
        )
    return target


def _move(scratch: Path, target: Path) -> None:
    try:
        scratch.replace(target)
    except PermissionError:
        spare = scratch.rename(unused_name(target))
        raise PermissionError(
            Message(
                "Cannot replace {path}: it is open in another program, or read-only. "
                "The result is in {spare}, beside it.",
                path=target,
                spare=spare.name,
            )
        ) from None


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """The system's message names the scratch file, or none."""
    try:
        yield
    except OSError as error:
        named = OSError(
            Message("Cannot write {path}: {error}.", path=path, error=error.strerror or message_of(error))
        )
        named.errno = error.errno
        raise named from error


@contextmanager
def _unwinding_if_terminated() -> Iterator[None]:
    """By default, `kill` and a closed terminal end Python without running its `finally` blocks."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    unhandled = [number for number in endings if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
