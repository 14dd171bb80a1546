"""Replacing files and objects so that a failed run leaves the earlier ones whole."""

import errno
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from pyarrow import fs

from bigcomm.errors import InputError, ResourceError
from bigcomm.io.locations import STANDARD_STREAM, File, Location, locate


def check_place(place: File, inputs: Iterable[File] = ()) -> None:
    """Refuse a place that is a folder or one of `inputs`, or whose local folder is unusable."""
    if place == STANDARD_STREAM:
        return
    kind = place.info().type
    if kind == fs.FileType.Directory:
        raise InputError(f"the output {place} is a folder; name a file")
    if kind == fs.FileType.File and any(_is_same(place, each) for each in inputs):
        raise InputError(f"the output {place} is also an input; choose another path")
    if not place.is_local or _is_stream(place):
        return
    if not os.path.isdir(place.parent.path):
        raise InputError(f"the output folder {place.parent} does not exist; create it first")
    if not os.access(Path(place.path).resolve().parent, os.W_OK | os.X_OK):
        raise InputError(f"the output folder {place.parent.path} is not writable; choose another")


def try_writing(place: File) -> None:
    """A store tells whether it takes an object only when it is given one."""
    if not place.is_local:
        with writing(place):
            place.filesystem.open_output_stream(probe := _beside(place), None).close()
            place.filesystem.delete_file(probe)


def _is_same(place: File, other: File) -> bool:
    if place.is_local and other.is_local:
        return os.path.exists(other.path) and os.path.samefile(place.path, other.path)
    return place.identity == other.identity


def _is_stream(place: File) -> bool:
    """Whether renaming would replace a pipe, a device, or the log that a descriptor leads to."""
    device = os.path.exists(place.path) and not os.path.isfile(place.path)
    return place == STANDARD_STREAM or (
        place.is_local and (device or _descriptor(place) is not None)
    )


def _descriptor(place: File) -> int | None:
    """The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 leads to."""
    named = [int(place.base_name)] if place.base_name.isdecimal() else []
    for number in (*named, 1, 2):
        with suppress(OSError, OverflowError):
            if os.path.samestat(os.stat(place.path), os.fstat(number)):
                return number
    return None


@contextmanager
def atomic_path(path: Location | File, filesystem: Any = None) -> Iterator[Path]:
    """A local path, with the same ending, whose file replaces `path` if the block succeeds."""
    with atomic_paths([path], filesystem) as (draft,):
        yield draft


@contextmanager
def atomic_paths(paths: Sequence[Location | File], filesystem: Any = None) -> Iterator[list[Path]]:
    """`atomic_path` for several: none is replaced until all are whole at their destinations.

    What goes to a stream cannot be taken back, so it is sent before any file is replaced.
    """
    places = [locate(path, filesystem) for path in paths]
    for place in places:
        check_place(place)
    with ExitStack() as cleanup:
        with writing(*places):
            drafts = [_draft(place, cleanup) for place in places]
            yield drafts
        steps = []
        for place, draft in zip(places, drafts, strict=True):
            with writing(place):
                steps.append((place, _stage(place, draft, cleanup)))
        for place, publish in sorted(steps, key=lambda step: not _is_stream(step[0])):
            with writing(place):
                publish()


def _draft(place: File, cleanup: ExitStack) -> Path:
    name = _hidden_name(place)
    if place.is_local and not _is_stream(place):
        draft = Path(place.path).resolve().with_name(name)
    else:
        draft = Path(tempfile.gettempdir(), name)
    cleanup.callback(_quietly, draft.unlink)
    if not place.is_local or _is_stream(place):
        draft.touch(0o600, exist_ok=False)  # the temporary folder is shared
    return draft


def _stage(place: File, draft: Path, cleanup: ExitStack) -> Callable[[], object]:
    """Do all that takes time or space, and return the step that shows the result."""
    if _is_stream(place):
        return partial(_send, draft, place)
    if place.is_local:
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        final = Path(place.path).resolve()
        with suppress(FileNotFoundError):
            shutil.copymode(final, draft)
        return partial(draft.replace, final)
    # Arrow's streams cannot be abandoned: closing one publishes whatever it holds.
    staged = _beside(place)
    cleanup.callback(_quietly, place.filesystem.delete_file, staged)
    with place.filesystem.open_output_stream(staged, None) as stream, draft.open("rb") as file:
        stream.upload(file, 8 << 20)
    return partial(place.filesystem.move, staged, place.path)


def _send(draft: Path, place: File) -> None:
    sys.stdout.flush()
    if place == STANDARD_STREAM:
        with draft.open(encoding="utf-8", newline="") as text:
            print_chunks(chunk.encode() for chunk in iter(partial(text.read, 1 << 20), ""))
        return
    # Opening the path anew would lose the descriptor's place in its file.
    number = _descriptor(place)
    with (
        draft.open("rb") as file,
        open(place.path if number is None else os.dup(number), "wb") as stream,
    ):
        shutil.copyfileobj(file, stream)


def print_chunks(chunks: Iterable[Any]) -> None:
    """Write UTF-8 bytes to standard output, which in a notebook takes only text."""
    with writing(STANDARD_STREAM):
        sys.stdout.flush()
        for chunk in chunks:
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(chunk)
            else:
                sys.stdout.write(bytes(chunk).decode())
        sys.stdout.flush()


def _hidden_name(place: File) -> str:
    ending = ".csv" if place == STANDARD_STREAM else PurePosixPath(place.path).suffix
    return f".bigcomm-{secrets.token_hex(6)}{ending}"


def _beside(place: File) -> str:
    return place.parent.child(_hidden_name(place)).path


def _quietly(remove: Callable[..., object], *args: object) -> None:
    with suppress(OSError):
        remove(*args)


@contextmanager
def writing(*places: File) -> Iterator[None]:
    """Turn a failure to write into an error that names the destination."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        names = ("standard output" if each == STANDARD_STREAM else each.name for each in places)
        name = " or ".join(names)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause = os.strerror(error.errno)
            raise ResourceError(
                f"{name} cannot be written: {cause}; free some disk space"
            ) from error
        local = all(place.is_local for place in places)
        remedy = "" if local else "; check the bucket, the credentials and the connection"
        raise InputError(f"{name} cannot be written: {str(error).rstrip('. ')}{remedy}") from error
