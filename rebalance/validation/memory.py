"""How many kernel matrices this machine can hold at once."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from rebalance.core.errors import RebalanceError

BYTES_PER_GRAM_ENTRY = 32  # the matrix, libsvm's copy of twice its size, and a factor
OWN_PROCESS = Path("/proc/self")


class CgroupFiles(NamedTuple):
    limit: str
    usage: str
    cache_keys: tuple[str, ...]  # in memory.stat. The usage includes cached files, which the kernel drops on demand


# By the type of file system that versions 1 and 2 are mounted as.
CGROUP_FILES = {
    "cgroup": CgroupFiles(
        "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")
    ),
    "cgroup2": CgroupFiles("memory.max", "memory.current", ("active_file", "inactive_file")),
}


def workers_that_fit(largest_gram: int, wanted: int) -> int:
    """How many processes can each hold the study's largest kernel matrix."""
    needed = BYTES_PER_GRAM_ENTRY * largest_gram**2
    if not needed:
        return wanted
    shared = {"": int(psutil.virtual_memory().available)}
    if rooms := list(_cgroup_rooms()):
        shared[" under the memory limit of this container or job"] = min(rooms)
    cap, room = min((shared | _process_rooms()).items(), key=lambda item: item[1])
    if needed > room:
        raise RebalanceError(
            f"A kernel on {largest_gram:,} rows needs {needed / 1e9:.2f} GB of memory, and {max(room, 0) / 1e9:.2f} GB "
            f"is available{cap}. Use `landmarks`, the linear kernel, or a ratio that keeps fewer rows."
        )
    # A ulimit holds for each process by itself, so it does not lower their number.
    return min(wanted, min(shared.values()) // needed)


def _process_rooms() -> dict[str, int]:
    """The bytes that each ulimit leaves a fit. A worker inherits the limits, and is about as large as this process."""
    if not psutil.LINUX:
        return {}
    process = psutil.Process()
    used = process.memory_info()
    caps = {"-v": (psutil.RLIMIT_AS, used.vms), "-d": (psutil.RLIMIT_DATA, used.data)}
    return {
        f" under `ulimit {flag}`": limit - in_use
        for flag, (resource, in_use) in caps.items()
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY
    }


def _cgroup_rooms() -> Iterator[int]:
    """The bytes that are left in each cgroup that limits this process. psutil sees only the whole machine."""
    for folder, files in _cgroups():
        try:
            room = int((folder / files.limit).read_text())
        except (OSError, ValueError):  # a group without a limit has no such file, or `max` in it
            continue
        with suppress(OSError, ValueError):  # some sandboxes show only the limit
            room -= int((folder / files.usage).read_text())
            counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            room += sum(int(counts.get(key, 0)) for key in files.cache_keys)
        yield room


def _cgroups() -> Iterator[tuple[Path, CgroupFiles]]:
    """The folders of this process's memory cgroup and of those above it, whose limits hold too."""
    try:
        memberships, mounts = (
            (OWN_PROCESS / name).read_text(errors="replace").splitlines() for name in ("cgroup", "mountinfo")
        )
    except OSError:  # only Linux has these files
        return
    groups = {}
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(group)
    for mount in mounts:
        place, _, system = mount.partition(" - ")
        (root, mounted_at), kind = place.split(" ")[3:5], system.partition(" ")[0]
        if kind in groups:
            # A container mounts its own group as the top, and may still list that group under the host's path.
            own = groups[kind].relative_to(root) if groups[kind].is_relative_to(root) else PurePosixPath()
            yield from ((Path(mounted_at, group), CGROUP_FILES[kind]) for group in (own, *own.parents))
