"""Finding and reading study folders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from rebalance.core.errors import RebalanceError, listed
from rebalance.core.files import remove_abandoned_partials
from rebalance.core.outputs import Output, outputs_in
from rebalance.results import files
from rebalance.results import manifest as manifest_file
from rebalance.results.columns import RATIO_COLUMNS, SIZE_COLUMNS, Cells, read_csv
from rebalance.results.files import CURVES, RUNS, SUMMARY, for_measure
from rebalance.results.manifest import DatasetEntry, Manifest
from rebalance.results.measures import MeasureColumn, all_columns, main_column, section_column
from rebalance.results.naming import matches, short_names
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PIPELINE_AXES, PlotSection, ShowsMeasure, TableSection, tables_of
from rebalance.spec.shipped import shipped_specs
from rebalance.upgrade.receipts import OwnNames, give_receipts, looks_like_results
from rebalance.upgrade.results import upgraded_scores


@dataclass
class StudyFolder:
    path: Path
    overwrite: bool = False  # whether a user's file may be replaced, if it has the name of one of ours

    def output(self, name: str) -> Output:
        """One of the study's own tables, figures or pages, to be written."""
        self._ensure_receipts()
        return Output(self.path / name, "results", self.overwrite)

    def claim(self) -> None:
        """Make the folder a study's, unless it holds somebody else's files."""
        visible = [file.name for file in sorted(self.path.glob("[!.]*"))]
        if visible and not (self.overwrite or self.is_result_folder):
            raise RebalanceError(
                f"{self.path} is not a result folder of rebalance, and holds {listed(visible, 3)}. "
                "Choose another --out or a spec's `name`; or use --overwrite, which replaces any file there that has "
                "the name of a result."
            )
        try:
            self._ensure_receipts()
        except OSError as error:
            raise RebalanceError(f"Cannot write in {self.path}: {error.strerror}.") from error
        remove_abandoned_partials(self.path)

    @property
    def is_result_folder(self) -> bool:
        return self._manifest_output.has_receipt or looks_like_results(self.path)

    @property
    def _manifest_output(self) -> Output:
        """Its receipt says that all our files in the folder have one."""
        return Output(self.path / manifest_file.FILE_NAME, "results")

    def _ensure_receipts(self) -> None:
        if not self._manifest_output.has_receipt:
            if looks_like_results(self.path):
                give_receipts(self.path, _own_names(self.path))
            self._manifest_output.adopt()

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
    def table_sections(self) -> list[TableSection]:
        try:
            return list(tables_of(self.manifest.spec))
        except ValidationError as error:
            raise RebalanceError(f"The manifest in {self.path} has a damaged `table` section.") from error

    def main_column(self) -> MeasureColumn:
        return main_column(self.manifest.spec, self.manifest.measures)

    def column_of(self, section: ShowsMeasure) -> MeasureColumn:
        return section_column(section, self.manifest.spec, self.manifest.measures)

    def columns_of(self, table: TableSection) -> list[MeasureColumn]:
        columns = map(self.column_of, table.measures)
        return list({column.name: column for column in columns}.values())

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

    def kept_scores(self, summary_row: int, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Those columns of scores.parquet for one setting. NaN stands for a value that is not known."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self.path / files.SCORES_FILE
        try:
            stored = [name for name in pq.read_schema(path).names if name in names]
            table = pq.read_table(path, columns=stored, filters=[("summary_row", "=", summary_row)])
            columns = upgraded_scores({name: table[name].to_numpy() for name in stored})
            return {name: columns[name] for name in names}
        except (pa.ArrowException, OSError, KeyError) as error:
            raise RebalanceError(
                f"{path} is damaged. Run the study again, which writes it anew from the stored fits."
            ) from error

    def dataset_entry(self, row: SettingRow) -> DatasetEntry:
        """What the manifest records of the data set on that row of the summary."""
        named = [e for e in self.manifest.datasets if (e.dataset, e.task) == (row["dataset"], row["task"])]
        alike = (e for e in named if all(matches(row, key, str(value)) for key, value in e.parameters.items()))
        # One scenario may state all the parameters of another, and more.
        return max(alike, key=lambda entry: len(entry.parameters), default=named[0])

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


def _own_names(folder: Path) -> OwnNames:
    reported = [files.REPORT, files.COMPARISONS, files.RANKS, files.RANK_TESTS]
    tables = [RUNS, SUMMARY, CURVES, files.SCORES_FILE, files.MAPS, *reported]
    exports = ["table.csv", "table.md", "table.tex"]
    try:
        manifest = manifest_file.read_manifest(folder)
    except RebalanceError:
        return OwnNames([], [*tables, *exports, *(path.name for path in folder.glob("figure-*.csv"))], None)
    diagnostics, columns = manifest.spec.get("diagnostics", []), all_columns(manifest.measures)
    stems = {
        *(manifest.name, f"{manifest.name}-map", *diagnostics, files.CRITICAL_DIFFERENCE),
        *(files.ROC_FIGURE, files.LIFT_FIGURE, files.RATIOS_FIGURE, files.PROBABILITIES_FIGURE),
        *(plot["name"] for plot in manifest.spec.get("plot", []) if plot.get("name")),
    }
    return OwnNames(
        certain=[*tables, *map(files.figure_table, diagnostics), *(exports if "table" in manifest.spec else [])],
        # A user may have renamed a report in just this way to keep it, so none of these is deleted.
        likely=[for_measure(name, column.name) for name in reported for column in columns],
        figure_stems=stems | {f"{stem}-{files.file_stem(column.name)}" for stem in stems for column in columns},
    )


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


def find_study(path: Path, *, overwrite: bool = False) -> StudyFolder:
    studies = find_studies(path, overwrite=overwrite)
    if len(studies) > 1:
        raise RebalanceError(f"{path} holds {len(studies)} studies. Name one, such as {studies[0].path}.")
    return studies[0]
