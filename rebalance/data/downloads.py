"""Finding a built-in set's original file: in REBALANCE_DATA, in the cache, or at its publisher."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import cache_folder


@dataclass(frozen=True)
class Remote:
    url: str
    sha256: str | None  # None when the publisher's hash is unknown; the reader then checks counts
    folder: str = ""  # within REBALANCE_DATA, the cache or a mirror

    @property
    def filename(self) -> str:
        return "/".join(filter(None, [self.folder, self.url.rsplit("/", 1)[-1]]))


def find_local(name: str) -> Path | None:
    folders = [Path(folder) for folder in [os.environ.get("REBALANCE_DATA")] if folder]
    return next((folder / name for folder in [*folders, cache_folder()] if (folder / name).exists()), None)


def fetch(remote: Remote) -> Path:
    """The checked local copy of a file, downloaded if there is none."""
    path = find_local(remote.filename) or _download(remote)
    if remote.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != remote.sha256:
        raise RebalanceError(
            f"{path} is not the published file: its SHA-256 is not {remote.sha256}. Replace it with {remote.url}"
        )
    return path


def _download(remote: Remote) -> Path:
    import pooch

    mirror = os.environ.get("REBALANCE_MIRROR")
    url = f"{mirror.rstrip('/')}/{remote.filename}" if mirror else remote.url
    pooch.get_logger().setLevel("WARNING")
    try:
        target = cache_folder() / remote.filename
        return Path(pooch.retrieve(url, remote.sha256, target.name, target.parent))
    except (OSError, ValueError) as error:
        cause = "it does not have the published SHA-256" if "SHA256" in str(error) else type(error).__name__
        raise RebalanceError(
            f"Could not download {url} ({cause}). Fetch {remote.url} another way and save it as "
            f"{cache_folder() / remote.filename}, or put {remote.filename} in a folder "
            "and set REBALANCE_DATA to that folder."
        ) from error
