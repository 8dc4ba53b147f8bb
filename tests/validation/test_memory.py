"""A kernel that cannot fit under a memory cap is refused before it starts."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import blobs, write, write_table

from rebalance.core.errors import RebalanceError
from rebalance.validation import memory

ROWS, KERNEL = 5000, 800_000_000  # a kernel on that many rows takes that many bytes
FILES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file", 2**63 - 4096),
    2: ("memory.max", "memory.current", "inactive_file", "max"),
}
# The cap would hold the kernel, were it not for what the process already uses.
CAPPED = f"""
import resource, psutil
import rebalance.study.run.runner
from rebalance.cli import main
in_use = psutil.Process().memory_info().{{measure}}
resource.setrlimit(resource.{{limit}}, (in_use + {KERNEL} - 20_000_000, resource.RLIM_INFINITY))
main()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these limits")


@pytest.fixture(autouse=True)
def large_machine(isolated, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * KERNEL))
    monkeypatch.setattr(memory, "OWN_PROCESS", Path("proc"))


def join_cgroup(version, own, root="/"):
    Path("proc").mkdir()
    write("proc/cgroup", f"5:cpu:/other\n4:memory:{own}\n0::/\n" if version == 1 else f"0::{own}\n")
    system = "cgroup cgroup rw,memory" if version == 1 else "cgroup2 cgroup2 rw"
    write("proc/mountinfo", f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:9 {root} groups rw shared:4 - {system}\n")


def set_cgroup(version, group, limit=None, used=0, cached=0):
    folder, (limit_file, usage_file, cache_key, no_limit) = Path("groups", group), FILES[version]
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / limit_file, f"{limit * KERNEL if limit else no_limit}\n")
    write(folder / usage_file, f"{used * KERNEL}\n")
    write(folder / "memory.stat", f"anon 7\n{cache_key} {cached * KERNEL}\n")


@pytest.mark.parametrize("version", FILES)
@pytest.mark.parametrize("limited", ["", "job", "job/step"])
def test_the_tightest_cgroup_counts_with_its_usage_but_not_its_cache(version, limited):
    join_cgroup(version, "/job/step")
    for group in ("", "job", "job/step"):
        set_cgroup(version, group)
    set_cgroup(version, "other", limit=1, used=1)
    assert memory.workers_that_fit(ROWS, 64) == 64
    set_cgroup(version, limited, limit=10, used=9, cached=2)
    assert memory.workers_that_fit(ROWS, 64) == 3
    set_cgroup(version, limited, limit=10, used=10)
    with pytest.raises(RebalanceError, match="under the memory limit of this container or job"):
        memory.workers_that_fit(ROWS, 1)
    assert memory.workers_that_fit(0, 64) == 64


@pytest.mark.parametrize("version", FILES)
def test_a_container_that_mounts_its_own_group_as_the_top(version):
    join_cgroup(version, "/docker/abc/step", root="/docker/abc")
    set_cgroup(version, "step", limit=2)
    assert memory.workers_that_fit(ROWS, 64) == 2


def test_without_cgroups_the_machine_sets_the_limit():
    assert memory.workers_that_fit(ROWS, 1000) == 100


@on_linux
def test_a_ulimit_does_not_lower_the_number_of_workers(monkeypatch):
    limit = psutil.Process().memory_info().vms + 2 * KERNEL
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (limit, limit))
    assert memory.workers_that_fit(ROWS, 64) == 64


@on_linux
@pytest.mark.parametrize(("command", "flag"), [("run", "-v"), ("fit", "-v"), ("check", "-v"), ("run", "-d")])
def test_a_kernel_past_a_ulimit_is_refused(command, flag):
    for name, seed in (("d.csv", 0), ("test.csv", 1)):
        write_table(name, *blobs(100, ROWS - 100, seed=seed))
    write("s.yaml", "dataset: d.csv\nsplits: {test: test.csv}\nkernel: rbf")
    names = {"-v": {"measure": "vms", "limit": "RLIMIT_AS"}, "-d": {"measure": "data", "limit": "RLIMIT_DATA"}}[flag]
    script = CAPPED.format(**names)
    result = subprocess.run([sys.executable, "-c", script, command, "s.yaml"], capture_output=True, text=True)
    assert f"is available under `ulimit {flag}`" in result.stderr
    assert (result.returncode, Path("results").exists(), Path("model.rbm").exists()) == (2, False, False)
