"""The one rule for the files that we write: replace or delete one only if we wrote it, and it has not changed since.

A CSV file has no room for a signature, so each output gets a receipt in a hidden folder beside it. The receipt names
the kind of output and holds its checksum. It travels with the folder, so a rerun works from another account, machine or
container too. A lost receipt can only cause a refusal.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic, is_stream, naming_faults, partial_file, partial_path, real_path
from rebalance.core.staging import joined_staging

# A study's own tables and figures are of the kind "results". Those are redone even if they have changed.
Kind = Literal["predictions", "ranking", "records", "decisions", "page", "model", "onnx", "spec", "data", "results"]
RECEIPTS, RECEIPT_SUFFIX = ".rebalance", ".receipt"


@dataclass(frozen=True)
class Output:
    path: Path
    kind: Kind
    overwrite: bool = False

    def require_replaceable(self) -> None:
        """Commands call this before their work, so that a refusal comes at once. Writing checks again."""
        if not self.overwrite and (cause := self._why_kept()):
            raise RebalanceError(f"{self.path} {cause}, so it is kept. Move it, write elsewhere, or use --overwrite.")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content takes the file's place when the command succeeds. Outside a command, it does so at once."""
        if is_stream(self.path):
            with atomic(self.path) as stream:
                yield stream
            return
        target = real_path(self.path)
        with joined_staging() as staging:
            with naming_faults(self.path), partial_file(target, staging.ending) as stream:
                yield stream
            staging.add(target, lambda: self._last_check(target, staging.ending))

    def write(self, text: str) -> None:
        with self.open() as stream:
            stream.write(text.encode())

    def holds_other_than(self, content: bytes) -> bool:
        """Whether something would be lost if this were written."""
        return not is_stream(self.path) and self.path.is_file() and self.path.read_bytes() not in (b"", content)

    @property
    def has_receipt(self) -> bool:
        return self._receipt()[:1] == [self.kind]

    @property
    def is_unchanged(self) -> bool:
        """Whether the file is there, just as we wrote it."""
        return self.has_receipt and self.path.is_file() and _checksum(self.path) in self._receipt()

    def adopt(self, *, deletable: bool = True) -> None:
        """Count a file as ours although it has no receipt. Unless it is `deletable`, it can only be redone."""
        if receipt := self._changed_receipt([_checksum(self.path)] if deletable and self.path.is_file() else []):
            with atomic(self._receipt_path) as stream:
                stream.write(receipt)

    def remove(self) -> None:
        """Delete the file, unless somebody has changed it, protected it or put a link in its place."""
        if self.is_unchanged and _is_writable(self.path) and not self.path.is_symlink():
            self._receipt_path.unlink()
            self.path.unlink()

    def _why_kept(self) -> str:
        path = self.path
        if is_stream(path) or not path.is_file():
            return ""
        if not _is_writable(path):
            return "is read-only"
        if path.stat().st_size == 0:  # as `mktemp` leaves it
            return ""
        if not self.has_receipt:
            other_kind = self._receipt()[:1]
            return f"holds other output ({other_kind[0]})" if other_kind else "is not known to be from rebalance"
        return "" if self.kind == "results" or self.is_unchanged else "has changed since rebalance wrote it"

    def _last_check(self, target: Path, ending: ExitStack) -> list[Path]:
        with naming_faults(self.path):
            new = _checksum(partial_path(target))
            old = [_checksum(target)] if target.is_file() else []
            if old != [new]:
                self.require_replaceable()
            # The receipt goes first and also accepts the old content, so a kill at any moment leaves a file of ours.
            receipt = self._changed_receipt([new, *(checksum for checksum in old if checksum in self._receipt())])
            if not receipt:
                return [target]
            with partial_file(self._receipt_path, ending) as stream:
                stream.write(receipt)
        return [self._receipt_path, target]

    @property
    def _receipt_path(self) -> Path:
        path = real_path(self.path)
        return path.parent / RECEIPTS / (path.name + RECEIPT_SUFFIX)

    def _receipt(self) -> list[str]:
        """The kind, and then the checksums."""
        try:
            return self._receipt_path.read_text("ascii", errors="replace").split()
        except OSError:
            return []

    def _changed_receipt(self, checksums: Sequence[str]) -> bytes:
        """The content of the new receipt, whose folder is then ready; or nothing, if the present one says the same."""
        lines, folder = [self.kind, *dict.fromkeys(checksums)], self._receipt_path.parent
        if lines == self._receipt():
            return b""
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return "\n".join([*lines, ""]).encode()


def outputs_in(folder: Path, kind: Kind) -> list[Output]:
    """The files of that kind that we have written in the folder."""
    names = (receipt.name.removesuffix(RECEIPT_SUFFIX) for receipt in (folder / RECEIPTS).glob(f"*{RECEIPT_SUFFIX}"))
    return [output for name in sorted(names) if (output := Output(folder / name, kind)).has_receipt]


def _checksum(path: Path) -> str:
    import hashlib  # here, because loading OpenSSL would slow down `rebalance --help`

    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_writable(path: Path) -> bool:
    """The system lets an administrator write to any file, so the permissions are read too."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
