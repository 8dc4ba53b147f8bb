"""Finding the classes and functions that a spec names.

A spec can name what scikit-learn and imbalanced-learn provide. Anything else must come from a plug-in, which
only the person who runs the command can give.
"""

import ast
import hashlib
import importlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from rebalance.core.errors import FIT_ERRORS, RebalanceError, did_you_mean

TRUSTED = ("sklearn", "imblearn")
NEVER_IMPORTED = {"tests", "conftest", "externals", "_build_utils", "keras", "tensorflow", "__main__"}
LOADED_FROM = "__rebalance_plugin__"  # a loaded module's attribute, which holds the hash of its source


@dataclass(frozen=True)
class Plugin:
    """A user's module. A single file carries its source, so that workers need no copy of it."""

    name: str
    content_hash: str
    source: bytes | None = field(default=None, compare=False, repr=False)
    origin: str = field(default="", compare=False, repr=False)  # the file, or the folder that holds a package
    own_hash: str = field(default="", compare=False, repr=False)  # `content_hash` also covers the plug-ins before it
    files: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    mentions: tuple[str, ...] = field(default=(), compare=False, repr=False)  # the other plug-ins that its text names

    def module(self) -> ModuleType:
        try:
            return self._from_package() if self.source is None else self._from_source(self.source)
        except FIT_ERRORS as error:
            plugin_lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.origin
            ]
            place = (
                f"{self.origin}, line {plugin_lines[-1]}" if plugin_lines else self.origin if self.source else self.name
            )
            raise RebalanceError(f"The plug-in {place} failed to load: {type(error).__name__}: {error}") from error

    def _from_package(self) -> ModuleType:
        top = self.name.partition(".")[0]
        if self.origin and self.origin not in sys.path:
            sys.path.append(self.origin)
        # Python would keep the copy that it imported before the package was edited.
        if getattr(sys.modules.get(top), LOADED_FROM, self.content_hash) != self.content_hash:
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]
        module = importlib.import_module(self.name)
        setattr(sys.modules[top], LOADED_FROM, self.content_hash)
        return module

    def _from_source(self, source: bytes) -> ModuleType:
        if getattr(sys.modules.get(self.name), LOADED_FROM, None) != self.content_hash:
            module = sys.modules[self.name] = ModuleType(self.name)
            vars(module).update({"__file__": self.origin, LOADED_FROM: None})
            exec(compile(source, self.origin, "exec"), vars(module))
            setattr(module, LOADED_FROM, self.content_hash)
        return sys.modules[self.name]


Plugins: TypeAlias = tuple[Plugin, ...]


def load_plugins(names: Iterable[str | os.PathLike[str]]) -> Plugins:
    """Import each FILE.py or module, after the files beside it that it imports."""
    plugins: dict[str, Plugin] = {}
    for name in (os.fspath(given) for given in names):
        is_file = name.endswith(".py") or "/" in name or os.sep in name
        for plugin in _file_plugins(Path(name), set()) if is_file else _module_plugins(name):
            if plugin.name not in plugins:
                # A plug-in may import an earlier one, and must load afresh when that one has changed.
                content_hash = _chained_hashes([*plugins.values(), plugin])[-1]
                plugins[plugin.name] = replace(plugin, content_hash=content_hash)
                plugins[plugin.name].module()
            elif plugins[plugin.name].source != plugin.source:
                raise RebalanceError(f"Two plug-ins are named {plugin.name}. Rename one.")
    return tuple(replace(plugin, mentions=_mentioned(plugin, plugins)) for plugin in plugins.values())


def _chained_hashes(plugins: Iterable[Plugin]) -> list[str]:
    """A hash for each plug-in. That of a single file also covers the plug-ins that were loaded before it."""
    hashes: list[str] = []
    for plugin in plugins:
        chained = _hash(text.encode() for text in (*hashes, plugin.own_hash))
        hashes.append(chained if plugin.source else plugin.own_hash)
    return hashes


def _mentioned(plugin: Plugin, names: Iterable[str]) -> tuple[str, ...]:
    """Any use of a name counts, since a module can be imported in more ways than by a statement."""
    others = [name for name in names if name != plugin.name]
    text = b"\n".join(file.read_bytes() for file in plugin.files) if others else b""
    return tuple(name for name in others if re.search(rb"\b%s\b" % re.escape(name.partition(".")[0].encode()), text))


def _file_plugins(path: Path, seen: set[str]) -> Iterator[Plugin]:
    try:
        source = path.read_bytes()
        tree = ast.parse(source, str(path))
    except OSError as error:
        raise RebalanceError(f"Cannot read the plug-in {path}: {error.strerror}.") from error
    except (SyntaxError, ValueError) as error:
        raise RebalanceError(f"The plug-in {path} is not valid Python: {error}.") from error
    _require_free_name(path)
    seen.add(path.stem)
    for name in _imported_names(tree):
        beside = path.with_name(name.partition(".")[0])
        if beside.name not in seen and beside.with_suffix(".py").is_file():
            yield from _file_plugins(beside.with_suffix(".py"), seen)
        elif (beside / "__init__.py").is_file() and beside.name != __name__.partition(".")[0]:
            yield _package_plugin(beside.name, [beside])
    yield Plugin(path.stem, "", source, str(path), _hash([source]), (path,))


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def _require_free_name(path: Path) -> None:
    """A plug-in must not take the place of a module that the program uses."""
    loaded = sys.modules.get(path.stem)
    is_own = hasattr(loaded, LOADED_FROM) or Path(getattr(loaded, "__file__", None) or "").resolve() == path.resolve()
    if path.stem in {*sys.stdlib_module_names, *TRUSTED} or (loaded and not is_own):
        raise RebalanceError(f"The plug-in {path} has the name of the module {path.stem}. Rename the file.")


def _module_plugins(name: str) -> Iterator[Plugin]:
    """A module is looked for in the working folder first, as Python itself would."""
    top = name.partition(".")[0]
    found = PathFinder.find_spec(top, [str(Path.cwd())]) if top.isidentifier() else None
    if not (found and found.origin) and top.isidentifier():
        found = PathFinder.find_spec(top) or (None if top in sys.modules else importlib.util.find_spec(top))
    if found is None:
        raise RebalanceError(
            f"There is no module '{name}' to use as a plug-in. Install it, or give the path of a FILE.py."
        )
    if found.submodule_search_locations is None and (found.origin or "").endswith(".py"):
        yield from _file_plugins(Path(found.origin or ""), set())
        return
    yield _package_plugin(name, [Path(folder) for folder in found.submodule_search_locations or ()])


def _package_plugin(name: str, folders: Sequence[Path]) -> Plugin:
    files = tuple(file for folder in folders for file in sorted(folder.rglob("*.py")))
    origin = str(folders[0].absolute().parent) if folders else ""
    return Plugin(name, "", None, origin, _hash(file.read_bytes() for file in files), files)


def _hash(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:24]


@dataclass(frozen=True)
class Reference:
    """The way to a class or function, which works in any process."""

    module: str
    attribute: str
    plugins: Plugins = ()

    def load(self) -> Any:
        for plugin in self.plugins:
            plugin.module()
        return getattr(importlib.import_module(self.module), self.attribute)

    @property
    def identity(self) -> str:
        """It covers the plug-in that defines it, and those that one may import, directly or through others."""
        used = {plugin.name for plugin in self.plugins if f"{self.module}.".startswith(f"{plugin.name}.")}
        for _ in self.plugins:
            used |= {name for plugin in self.plugins if plugin.name in used for name in plugin.mentions}
        hashes = _chained_hashes(plugin for plugin in self.plugins if plugin.name in used)
        return " ".join([f"{self.module}.{self.attribute}", *sorted(hashes)])


def find(path: str, plugins: Plugins) -> Reference:
    """The reference for `module.name`, or for a bare name that a plug-in defines. Raises ValueError."""
    module, _, attribute = path.strip().rpartition(".")
    if not module:
        module = _defining_plugin(attribute, plugins)
    parts = module.split(".")
    if parts[0] in TRUSTED and NEVER_IMPORTED.isdisjoint(parts):
        plugins = ()
    elif not any(f"{module}.".startswith(f"{plugin.name}.") for plugin in plugins):
        raise ValueError(
            f"'{path}' is not part of scikit-learn or imbalanced-learn, and a spec never runs other code by itself. "
            f"If you trust it, add `--plugin {module}` or `--plugin FILE.py` to the command"
        )
    try:
        names = [name for name in dir(importlib.import_module(module)) if not name.startswith("_")]
    except ImportError as error:
        raise ValueError(f"'{path}' cannot be imported: {error}") from error
    if attribute not in names:
        raise ValueError(f"{module} has no '{attribute}'. {did_you_mean(attribute, names)}")
    return Reference(module, attribute, plugins)


def _defining_plugin(name: str, plugins: Plugins) -> str:
    for plugin in reversed(plugins):
        if hasattr(plugin.module(), name):
            return plugin.name
    raise ValueError(
        f"'{name}' needs its module, as in sklearn.ensemble.ExtraTreesClassifier, or a --plugin that has it"
    )
