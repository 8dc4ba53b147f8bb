"""From a spec's `path` to files: a file, a glob or a folder, and KEEL's families of partition files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rebalance.core.errors import RebalanceError

MOST_FILES = 10_000
# What lies beside data files without being one.
COMPANIONS = re.compile(
    r"(\.|~\$).*|(readme|licen[cs]e)(\.txt)?|.*\.(xml|md|ya?ml|names|py|ipynb|pdf|png|html|rbm|log)|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
PARQUET = (".parquet", ".pq")
TABLE_LOGS = {"Delta Lake": "_delta_log", "Apache Iceberg": "metadata/*.metadata.json", "Apache Hudi": ".hoodie"}
PARQUET_PART = re.compile(r"part[.-]\d.*\.parquet|[^=]+=[^=]*")
KEEL_PART = re.compile(r"(?P<name>.+)-(?P<scheme>\d+[a-z]*\d*)-(?P<fold>\d+)(?P<side>tra|tst)(?P<suffix>\..+)")


def data_files(folder: Path, pattern: str, *, keel: bool) -> list[Path]:
    """The files that `pattern` names, relative to `folder`. A name that exists is never taken as a glob."""
    path = folder / Path(pattern).expanduser()
    if _is_one_table(path):
        return [path]
    if path.is_dir():
        found = list(path.rglob("*") if keel else path.iterdir())
    elif not path.exists() and re.search(r"[*?[]", pattern):
        matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        found = [folder / match for match in matches]
    else:
        return [path]
    files = [file for file in found if (file.is_file() or _is_one_table(file)) and not COMPANIONS.fullmatch(file.name)]
    if not files:
        raise RebalanceError(f"{path} {'holds' if path.is_dir() else 'matches'} no data file.")
    if len(files) > MOST_FILES:
        raise RebalanceError(f"{path} gives {len(files):,} files, past the limit of {MOST_FILES:,}.")
    _require_no_log(files)
    parts = [file for file in files if KEEL_PART.fullmatch(file.name)]
    if len(parts) > 1 and not keel:
        raise RebalanceError(
            f"{path} includes KEEL's partition files, such as {min(parts).name}, which are folds of one data set. "
            "Add `splits: {partitions: keel}`, or use a pattern that leaves them out."
        )
    return sorted(files, key=lambda file: natural_order(str(file)))


def _is_one_table(folder: Path) -> bool:
    """Whether it is a folder of Parquet parts, as pandas, Dask and Spark write them."""
    if not folder.is_dir():
        return False
    if _table_format(folder):
        return True  # so that `parquet_parts` refuses it by name
    names = [entry.name for entry in folder.iterdir() if not entry.name.startswith((".", "_"))]
    is_marked = folder.suffix.lower() in PARQUET or (folder / "_metadata").exists()
    return (is_marked or all(map(PARQUET_PART.fullmatch, names))) and bool(_parquet_files(folder))


def _parquet_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.suffix.lower() in PARQUET and file.is_file())
    return [file for file in files if not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)]


def _table_format(folder: Path) -> str | None:
    """The name of the format, if the folder is a table whose log says which of its files still count."""
    return next((name for name, log in TABLE_LOGS.items() if any(folder.glob(log))), None)


def _require_no_log(files: Sequence[Path]) -> None:
    """Also for a pattern or a folder that reaches into such a table, since that would read the replaced files too."""
    for folder in {parent for file in files if file.suffix.lower() in PARQUET for parent in file.absolute().parents}:
        if name := _table_format(folder):
            raise RebalanceError(
                f"{folder} is a table of {name}, which also keeps files with replaced or deleted rows. "
                "Export its current rows to one Parquet or CSV file, with the program that wrote it."
            )


def parquet_parts(folder: Path) -> list[Path]:
    if not (files := _parquet_files(folder)):
        raise RebalanceError(f"{folder} is a folder, and not one of Parquet parts. Name a file.")
    _require_no_log(files)
    return sorted(files, key=lambda file: natural_order(str(file)))


def distinct_names(files: Sequence[Path], names: Sequence[str]) -> list[str]:
    """Each name, with its file's folders where two are the same."""
    uses = Counter(names)
    if max(uses.values()) == 1:
        return list(names)
    top = os.path.commonpath([file.absolute().parent for file in files])
    folders = [file.absolute().parent.relative_to(top) for file in files]
    return [(folder / name).as_posix() if uses[name] > 1 else name for folder, name in zip(folders, names, strict=True)]


def keel_families(files: Sequence[Path]) -> dict[Path, str]:
    """One file for each family of partitions among the files, with the data set's name."""
    families: dict[tuple[Path, str, str], Path] = {}
    for file in files:
        if part := KEEL_PART.fullmatch(file.name):
            families.setdefault((file.parent, part["name"], part["scheme"]), file)
    names = {name for _, name, _ in families}
    for file in files:
        # KEEL also offers each set whole, and that file often lies beside its partitions.
        if not KEEL_PART.fullmatch(file.name) and file.stem not in names and not file.stem.endswith("-names"):
            raise RebalanceError(
                f"{file} is not named like KEEL's partitions, NAME-5-1tra.dat and NAME-5-1tst.dat. "
                "Point `path` at their folder, or remove `partitions`."
            )
    schemes = Counter((folder, name) for folder, name, _ in families)
    return {
        f: name if schemes[folder, name] == 1 else f"{name}-{scheme}" for (folder, name, scheme), f in families.items()
    }


def keel_pairs(member: Path) -> list[tuple[Path, Path]]:
    """The training and test file of each fold in that file's family."""
    part = KEEL_PART.fullmatch(member.name)
    assert part is not None
    prefix = f"{part['name']}-{part['scheme']}-"
    siblings = (KEEL_PART.fullmatch(file.name) for file in member.parent.glob(glob.escape(prefix) + "*"))
    numbers = [int(sibling["fold"]) for sibling in siblings if sibling and sibling["name"] == part["name"]]
    # 5-1 is the first of 5 folds, and 5x2-1 the first of 10.
    stated = [int(number) for number in re.findall(r"\d+", part["scheme"])]
    count = max([*numbers, int(part["fold"]), stated[0] * (stated[1] if len(stated) > 1 else 1)])
    pairs = []
    for fold in range(1, count + 1):
        training, test = (member.with_name(f"{prefix}{fold}{side}{part['suffix']}") for side in ("tra", "tst"))
        for file in (training, test):
            if not file.is_file():
                raise RebalanceError(
                    f"{file} does not exist, and {part['name']} needs both files of all {count} folds."
                )
        pairs.append((training, test))
    return pairs


def natural_order(text: str) -> list[tuple[int, str]]:
    """A key under which fold2 comes before fold10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", text)]
