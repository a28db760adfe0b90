"""A release, named by its content: a folder or a file that we hash, or an image's digest."""

import hashlib
import mmap
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from costlab.core.schema import InputError, digest
from costlab.pipeline.project import REGISTRY, SETTINGS
from costlab.pipeline.settings import IMAGE
from costlab.providers.transport import SHORTEST_SECRET

MOST_FILES = 200_000
MOST_BYTES = 5_000_000_000


@dataclass(frozen=True)
class Artifact:
    digest: str
    folder: Path
    files: tuple[Path, ...] = ()
    """Within the folder. An image has none."""
    image: str = ""

    def copied_to(self, folder: Path) -> Artifact:
        """The copy is what is hashed and run, so an edit in the meantime changes nothing."""
        folder.mkdir(parents=True)
        try:
            for name in self.files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.folder / name, folder / name, follow_symlinks=False)
        except OSError as error:
            raise InputError(f"Cannot copy {error.filename}: {error.strerror}.") from error
        found = self.digest if self.image else _hash(folder, self.files)
        return Artifact(found, folder, self.files, self.image)

    @property
    def is_unchanged(self) -> bool:
        try:
            return bool(self.image) or _hash(self.folder, self.files) == self.digest
        except InputError:
            return False

    def check_holds_none_of(self, secrets: Sequence[str]) -> None:
        wanted = [secret.encode() for secret in secrets if len(secret) >= SHORTEST_SECRET]
        paths = (self.folder / name for name in self.files if wanted)
        for path in (path for path in paths if not path.is_symlink() and path.stat().st_size):
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                if any(data.find(secret) >= 0 for secret in wanted):
                    raise InputError(
                        f"{path.relative_to(self.folder)} holds a key that an application must "
                        f"not be given. Remove it, or add it to ignore in {SETTINGS}."
                    )


def find_artifact(name: str, ignore: Sequence[str]) -> Artifact:
    if image := IMAGE.fullmatch(name):
        return Artifact(image["digest"], Path(), image=name)
    path = Path(name).resolve()
    if not path.exists():
        raise InputError(f"There is no {name}. Give a folder, a file or an image's sha256 digest.")
    if _is_a_gate(path):
        raise InputError(f"{name} is the gate's own folder. Keep the application apart from it.")
    folder = path if path.is_dir() else path.parent
    files, size = [], 0
    for file in _walk(path, ignore) if path.is_dir() else [path]:
        files.append(file.relative_to(folder))
        size += file.lstat().st_size
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise InputError(f"{name} is over {MOST_FILES:,} files or {MOST_BYTES:,} bytes.")
        _check_kind(file, folder)
    if not files:
        raise InputError(f"{name} is empty.")
    return Artifact(_hash(folder, files), folder, tuple(files))


def _walk(folder: Path, ignore: Sequence[str]) -> Iterator[Path]:
    """A gate inside the application is left out, because it has the keys and the answers."""
    for parent, folders, files in os.walk(folder, onerror=_cannot_read):
        kept = [Path(parent, n) for n in folders + files if not any(fnmatch(n, p) for p in ignore)]
        inner = {path for path in kept if path.is_dir() and not path.is_symlink()}
        folders[:] = [path.name for path in inner if not _is_a_gate(path)]
        yield from (path for path in kept if path not in inner)


def _is_a_gate(folder: Path) -> bool:
    return (folder / SETTINGS).exists() and (folder / REGISTRY).exists()


def _check_kind(file: Path, folder: Path) -> None:
    if file.is_symlink():
        # What such a link points to could change, and leave the digest the same.
        written = Path(os.path.normpath(file.relative_to(folder).parent / file.readlink()))
        leaves = written.is_absolute() or ".." in written.parts
        if leaves or not Path(os.path.realpath(file)).is_relative_to(folder):
            raise InputError(
                f"{file} is a link that leaves the application. Copy it in, or ignore it."
            )
    elif not file.is_file():
        raise InputError(f"{file} is not an ordinary file. Remove it, or ignore it.")


def _hash(folder: Path, files: Sequence[Path]) -> str:
    parts = []
    try:
        for name in sorted(file.as_posix() for file in files):
            if (folder / name).is_symlink():
                content = f"link {(folder / name).readlink()!a}"
            else:
                with (folder / name).open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
            parts += [ascii(name), content]
    except OSError as error:
        _cannot_read(error)
    return f"sha256:{digest(*parts)}"


def _cannot_read(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
