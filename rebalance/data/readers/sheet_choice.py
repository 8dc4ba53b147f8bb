"""Which sheet of a workbook holds the table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from rebalance.core.errors import RebalanceError, did_you_mean, listed
from rebalance.data.readers.header import named_columns
from rebalance.data.readers.sheet import SAMPLED_ROWS, padded, top_of_sheet
from rebalance.data.readers.table import clean
from rebalance.data.readers.titles import Row
from rebalance.data.source import ReadOptions


def choose_sheet(
    path: Path, sheets: Mapping[str, Sequence[Row]], hidden: Collection[str], options: ReadOptions
) -> tuple[str, tuple[str, ...]]:
    """The sheet's title, and a note if its header decided. A hidden sheet counts like any other."""
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise RebalanceError(
                f"{path} has no sheet '{options.sheet}' with data. {did_you_mean(options.sheet, sheets)}"
            )
        return options.sheet, ()

    def shown(titles: Iterable[str]) -> str:
        return listed([f"{title} (hidden)" if title in hidden else title for title in titles])

    # A sheet of notes never has two cells side by side.
    wide = [title for title, rows in sheets.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)]
    usual = next(iter(wide or sheets), "")
    fitting = _fitting(path, sheets, options) if len(sheets) > 1 else []
    fitting = [title for title in fitting if title in wide] or fitting
    names = "columns of the training file" if options.is_later_file else listed(named_columns(options))
    if len(fitting) == 1 and (len(wide) > 1 or fitting != [usual]):
        note = f"{path.name}: read sheet {shown(fitting)}, the only one with {names} in its header."
        return fitting[0], (f"{note} `sheet` chooses another.",)
    if len(wide) > 1:
        found = f"These have {names} in their header: {shown(fitting)}." if fitting else f"No header has {names}."
        reason = f" {found}" if names and options.header is not False else ""
        raise RebalanceError(f"{path} has tables on several sheets: {shown(wide)}.{reason} Choose one with `sheet`.")
    return usual, ()


def _fitting(path: Path, sheets: Mapping[str, Sequence[Row]], options: ReadOptions) -> list[str]:
    """The sheets whose header has all the columns that the user names, or any column of the training file.

    New rows may lack the label and every unused column. To ask for more would prefer a sheet of training rows to them.
    """
    wanted = _folded(named_columns(options))
    if not wanted or options.header is False:
        return []
    headers = {
        title: _folded(top_of_sheet(padded(rows[: SAMPLED_ROWS + (options.skip_rows or 0)]), path, options).cells)
        for title, rows in sheets.items()
        if rows[-1][0] > (options.skip_rows or 0)
    }
    known = _folded(options.training_columns)
    fitting = [title for title, header in headers.items() if (header & known if known else wanted <= header)]
    return [
        title
        for title in fitting
        if not any(_is_dictionary_of(sheets[title], headers[other]) for other in fitting if other != title)
    ]


def _is_dictionary_of(rows: Sequence[Row], header: set[str]) -> bool:
    """Whether most rows start with a name from that header, each with another. The first may then pass for a header."""
    starts = _folded(next(filter(None, cells)) for _, cells in rows[:SAMPLED_ROWS])
    return len(starts & header) > max(1, len(rows) / 2)


def _folded(names: Iterable[str]) -> set[str]:
    return {clean(name).casefold() for name in names} - {""}
