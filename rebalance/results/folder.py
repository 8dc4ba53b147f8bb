"""Finding and reading study folders."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from rebalance.core.errors import RebalanceError, listed
from rebalance.core.files import remove_abandoned_partials
from rebalance.core.outputs import Output, outputs_in
from rebalance.results import manifest as manifest_file
from rebalance.results.columns import RATIO_COLUMNS, SIZE_COLUMNS, Cells, read_csv
from rebalance.results.files import CURVES, RUNS, SUMMARY, for_measure
from rebalance.results.main_measure import main_column, section_column
from rebalance.results.manifest import DatasetEntry, Manifest
from rebalance.results.measures import MeasureColumn, all_columns
from rebalance.results.naming import PIPELINE_AXES, matches, short_names
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PlotSection, ShowsMeasure, TableSection
from rebalance.spec.shipped import shipped_specs
from rebalance.upgrade.receipts import adopt_files, is_result_folder


@dataclass
class StudyFolder:
    path: Path
    overwrite: bool = False  # whether a user's file may be replaced, if it has the name of one of ours

    def output(self, name: str) -> Output:
        """One of the study's own tables, figures or pages, to be written."""
        adopt_files(self.path)
        return Output(self.path / name, "results", self.overwrite)

    def claim(self) -> None:
        """Make the folder a study's, unless it holds somebody else's files."""
        visible = [file.name for file in sorted(self.path.glob("[!.]*"))]
        if visible and not (self.overwrite or is_result_folder(self.path)):
            raise RebalanceError(
                f"{self.path} is not a result folder of rebalance, and holds {listed(visible, 3)}. "
                "Choose another --out or a spec's `name`; or use --overwrite, which replaces any file there that has "
                "the name of a result."
            )
        try:
            adopt_files(self.path)
        except OSError as error:
            raise RebalanceError(f"Cannot write in {self.path}: {error.strerror}.") from error
        remove_abandoned_partials(self.path)

    def remove_derived_files(self) -> None:
        """Remove our figures, reports and exports, because the tables that they come from are about to change."""
        for output in outputs_in(self.path, "results"):
            if output.path.name not in (manifest_file.FILE_NAME, RUNS, SUMMARY, CURVES):
                output.remove()

    @cached_property
    def manifest(self) -> Manifest:
        return manifest_file.read_manifest(self.path)

    @cached_property
    def axes(self) -> list[str]:
        """The columns that together identify a setting."""
        return [column for column in self.manifest.setting_columns if column not in RATIO_COLUMNS]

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

    @cached_property
    def table_section(self) -> TableSection:
        try:
            return TableSection.model_validate(self.manifest.spec.get("table") or {})
        except ValidationError as error:
            raise RebalanceError(f"The manifest in {self.path} has a damaged `table` section.") from error

    def main_column(self) -> MeasureColumn:
        return main_column(self.manifest.spec, self.manifest.measures)

    def column_of(self, section: ShowsMeasure) -> MeasureColumn:
        return section_column(section, self.manifest.spec, self.manifest.measures)

    def file_name(self, name: str, column: MeasureColumn) -> str:
        """The name of one of the report's files. Only the main measure has the plain name, so none replaces another."""
        return name if column == self.main_column() else for_measure(name, column.name)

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


def find_studies(path: Path, *, overwrite: bool = False) -> list[StudyFolder]:
    """The study at `path`, or every study below it."""
    if not path.exists():
        raise RebalanceError(f"{path} does not exist.")
    top = path.parent if path.name in (SUMMARY, RUNS, manifest_file.FILE_NAME) else path
    found = sorted(summary.parent for summary in top.rglob(SUMMARY)) if top.is_dir() else []
    studies = [StudyFolder(folder, overwrite) for folder in found if (folder / manifest_file.FILE_NAME).exists()]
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
