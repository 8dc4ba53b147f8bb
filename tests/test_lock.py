"""What `uv run` installs is to be had for each Mac that the README names. This reads the lock, and needs no network."""

import tomllib
from itertools import product

import pytest
from helpers import ROOT
from packaging import markers, tags
from packaging.utils import parse_wheel_filename

PACKAGES = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))["package"]
(PROJECT,) = (package for package in PACKAGES if "editable" in package["source"])
KERNELS = {13: "22.6.0", 14: "23.6.0", 15: "24.6.0"}  # by the version of macOS


def installed(environment):
    found, wanted = {}, [*PROJECT["dependencies"], *PROJECT["dev-dependencies"]["dev"]]
    while wanted:
        need = wanted.pop()
        if "marker" in need and not markers.Marker(need["marker"]).evaluate(environment):
            continue
        (package,) = (p for p in PACKAGES if p["name"] == need["name"] and need.get("version") in (None, p["version"]))
        if need["name"] not in found:
            wanted += package.get("dependencies", [])
        wanted += [more for extra in need.get("extra", []) for more in package["optional-dependencies"][extra]]
        found[need["name"]] = package
    return found


def wheel_tags(package):
    names = (wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
    return {tag for name in names for tag in parse_wheel_filename(name)[3]}


@pytest.mark.parametrize(("chip", "macos", "minor"), list(product(["x86_64", "arm64"], KERNELS, [11, 12, 13, 14])))
def test_each_library_has_a_wheel_or_is_one_that_the_readme_says_to_compile(chip, macos, minor):
    system = {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"}
    python = {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
    packages = installed(system | python | {"platform_machine": chip, "platform_release": KERNELS[macos]})
    platforms, abi = list(tags.mac_platforms((macos, 0), chip)), f"cp3{minor}"
    usable = {*tags.cpython_tags((3, minor), [abi], platforms), *tags.compatible_tags((3, minor), abi, platforms)}
    compiled = {name for name, package in packages.items() if not usable & wheel_tags(package)}
    assert compiled <= ({"liblinear-official", "libsvm-official"} if macos < 15 else set())
    assert all("sdist" in packages[name] for name in compiled)
    assert {"numpy", "pytest", "clarabel"} <= packages.keys()
    assert ("onnxruntime" in packages) == (chip == "arm64" and macos >= 14)


def test_the_distribution_is_not_named_as_the_unrelated_one_on_pypi():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["name"] == PROJECT["name"] != "rebalance"
    assert list(project["scripts"]) == ["rebalance"]
