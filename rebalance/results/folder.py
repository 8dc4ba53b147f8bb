"""Finding and reading study folders."""

import glob
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from rebalance.core.errors import RebalanceError
from rebalance.results import manifest as manifest_file
from rebalance.results.columns import SIZE_COLUMNS, TWINS, Cells, read_csv
from rebalance.results.manifest import DatasetEntry, Manifest
from rebalance.results.measures import all_columns
from rebalance.results.naming import PIPELINE_AXES, matches, short_names
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PlotSection
from rebalance.spec.shipped import shipped_specs

RUNS, SUMMARY, CURVES = "runs.csv", "summary.csv", "figure-curves.csv"
REPORT, COMPARISONS, RANKS, RANK_TESTS = "report.html", "comparisons.csv", "ranks.csv", "ranks-pairwise.csv"
SCORES_FILE, CRITICAL_DIFFERENCE = "scores.parquet", "critical-difference"
MAPS, ROC_FIGURE, LIFT_FIGURE = "figure-maps.csv", "roc-curves", "lift-and-calibration"
RATIOS_FIGURE, PROBABILITIES_FIGURE = "score-by-ratio", "probability-curves"
FIGURE_FORMATS = ("png", "pdf", "svg")


def figure_table(diagnostic: str) -> str:
    return f"figure-{diagnostic}.csv"


def file_stem(column: str) -> str:
    """A measure's column as part of a file's name."""
    return column.replace("@", "-top").replace("%", "pc")


@dataclass
class StudyFolder:
    path: Path

    @cached_property
    def manifest(self) -> Manifest:
        return manifest_file.read_manifest(self.path)

    @cached_property
    def axes(self) -> list[str]:
        """The columns that together identify a setting."""
        return [column for column in self.manifest.setting_columns if column not in TWINS]

    @cached_property
    def choice_axes(self) -> list[str]:
        """The axes that a user chooses along. The others describe the data and its splits."""
        return [axis for axis in (*self.manifest.traits.method_axes, *PIPELINE_AXES) if axis in self.axes]

    @cached_property
    def summary(self) -> list[SettingRow]:
        """Its rows, with each setting's traits."""
        statistics = [f"{column}_{statistic}" for column in self._measured for statistic in ("mean", "std")]
        rows = self._checked(SUMMARY, ["n_splits", *statistics])
        names = short_names(row["dataset"] for row in rows)
        return [
            replace(self.manifest.traits.annotated(row), dataset_short_name=names[row["dataset"]], summary_row=position)
            for position, row in enumerate(rows, 1)
        ]

    @property
    def prefers_simplest(self) -> bool:
        return self.manifest.spec.get("recommend") == "simplest"

    @cached_property
    def plot_sections(self) -> list[PlotSection]:
        try:
            return [PlotSection.model_validate(section) for section in self.manifest.spec.get("plot", [])]
        except ValidationError as error:
            raise RebalanceError(f"The manifest in {self.path} has a damaged `plot` section.") from error

    @property
    def _measured(self) -> list[str]:
        return [column.name for column in all_columns(self.manifest.measures)]

    @cached_property
    def runs(self) -> list[Cells]:
        if not (self.path / RUNS).exists():
            name = self.manifest.name
            spec = f"configs/{name}.yaml" if name in shipped_specs() else f"{name}.yaml"
            raise RebalanceError(
                f"{self.path} has no {RUNS}, which holds the result of each split. "
                f"Recreate it with `rebalance run {spec} --out {self.path.parent}`."
            )
        return self._checked(RUNS, [*SIZE_COLUMNS, *self._measured, "objective", "gap"])

    def dataset_entry(self, row: SettingRow) -> DatasetEntry:
        """What the manifest records of the data set on that row of the summary."""
        named = [e for e in self.manifest.datasets if (e.dataset, e.task) == (row["dataset"], row["task"])]
        alike = (e for e in named if all(matches(row, key, str(value)) for key, value in e.parameters.items()))
        return next(alike, named[0])

    def table(self, name: str) -> list[Cells]:
        return read_csv(self.path / name) if (self.path / name).exists() else []

    def _checked(self, name: str, numeric: list[str]) -> list[Cells]:
        rows = read_csv(self.path / name, [*self.axes, *numeric])
        try:
            for row in rows:
                for column in numeric:
                    float(row[column] or 0)
            if not rows:
                raise ValueError("it has no rows")
        except ValueError as error:
            raise RebalanceError(
                f"{self.path / name} is damaged ({error}). Run the study again to rewrite it."
            ) from error
        return rows


def find_studies(path: Path) -> list[StudyFolder]:
    """The study at `path`, or every study below it."""
    if not path.exists():
        raise RebalanceError(f"{path} does not exist.")
    top = path.parent if path.name in (SUMMARY, RUNS, manifest_file.FILE_NAME) else path
    found = sorted(summary.parent for summary in top.rglob(SUMMARY)) if top.is_dir() else []
    studies = [StudyFolder(folder) for folder in found if (folder / manifest_file.FILE_NAME).exists()]
    if not studies:
        raise RebalanceError(
            f"{path} holds no study: no folder with {SUMMARY} and {manifest_file.FILE_NAME}. "
            "Make one with `rebalance run`."
        )
    return studies


def find_study(path: Path) -> StudyFolder:
    studies = find_studies(path)
    if len(studies) > 1:
        raise RebalanceError(f"{path} holds {len(studies)} studies. Name one, such as {studies[0].path}.")
    return studies[0]


def remove_derived_files(folder: Path) -> None:
    """Remove the figures and reports of the folder's current tables, which are about to change."""
    try:
        manifest = manifest_file.read_manifest(folder)
    except RebalanceError:
        return
    diagnostics = manifest.spec.get("diagnostics", [])
    stems = {
        manifest.name,
        CRITICAL_DIFFERENCE,
        f"{manifest.name}-map",
        ROC_FIGURE,
        LIFT_FIGURE,
        RATIOS_FIGURE,
        PROBABILITIES_FIGURE,
        *diagnostics,
        *(plot.get("name") for plot in manifest.spec.get("plot", [])),
    } - {None}
    patterns = [SCORES_FILE, MAPS, REPORT, COMPARISONS, RANKS, RANK_TESTS, *map(figure_table, diagnostics)]
    patterns += ["table.csv", "table.md", "table.tex"] if "table" in manifest.spec else []
    stems |= {f"{stem}-{file_stem(column.name)}" for stem in stems for column in all_columns(manifest.measures)}
    for stem in stems:
        patterns += [
            f"{glob.escape(stem)}{page}.{kind}" for kind in FIGURE_FORMATS for page in ("", "-[0-9]", "-[0-9][0-9]")
        ]
    for pattern in patterns:
        for path in folder.glob(pattern):
            path.unlink()
