"""The frozen objects that a spec expands into. One `Setting` is one row of the summary."""

from dataclasses import dataclass, field
from pathlib import Path

AUTO = "auto"


def number_text(value: float | str | None) -> str:
    """A value as the tables write it: 1000 rather than 1000.0, and nothing for None."""
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value + 0.0:.12g}"


@dataclass(frozen=True)
class Task:
    """The classes that count as positive."""

    name: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a user's file. None leaves the matter to the file itself."""

    format: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    target: str | None = None
    labels: tuple[str, ...] = ()
    group: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    # The rest is set by the program, for a file that must match a training file.
    expected: tuple[str, ...] = ()  # the training file's column names
    keep_empty_rows: bool = False


@dataclass(frozen=True)
class Source:
    """One data set with one task: built in (`path` is None) or a user's file."""

    name: str
    task: Task | None = None
    path: Path | None = None
    test_path: Path | None = None
    options: ReadOptions = ReadOptions()
    parameters: tuple[tuple[str, float], ...] = ()
    allow_simulated: bool = True


@dataclass(frozen=True)
class Splitting:
    repeats: int = 20
    train: float = 0.7
    seed: int = 0


@dataclass(frozen=True)
class Features:
    scale: str = "none"
    select: str | None = None
    fraction: float | None = None
    drop_frequent: float | None = None


@dataclass(frozen=True)
class Kernel:
    name: str = "linear"
    degree: int | None = None
    gamma: float | str | None = None  # a number, or the name of a rule that yields one

    @property
    def gamma_used(self) -> float | None:
        """Gamma as a number, once any rule has been applied."""
        return None if self.gamma is None else float(self.gamma)


@dataclass(frozen=True)
class Balancing:
    mode: str = "none"
    values: tuple[float, ...] = ()  # the ratio's numbers
    ratio: str = field(default="", compare=False)  # as the spec wrote it

    def __str__(self) -> str:
        return f"{self.mode} {self.ratio}".strip()


@dataclass(frozen=True)
class Method:
    """All that decides the model, given prepared training rows."""

    machine: str
    kernel: Kernel = Kernel()
    balancing: Balancing = Balancing()
    C: float | str | None = None  # AUTO when tuned, None when the machine has no such parameter
    nu: float | str | None = None


@dataclass(frozen=True)
class Setting:
    source: Source
    splitting: Splitting
    imbalance: float | None
    features: Features
    method: Method
