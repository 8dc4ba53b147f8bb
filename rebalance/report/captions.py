"""The sentences that explain a table in print, and its label."""

import math
import re
from collections.abc import Sequence

from rebalance.core.errors import counted
from rebalance.report.blocks import NO_VALUE, Cell
from rebalance.report.table_cells import MARKS, Numbers
from rebalance.results.files import file_stem
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import label, simulated_note, varying
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.against_baseline import Outcome

Rows = Sequence[Sequence[Cell]]
Outcomes = Sequence[Outcome | None]


def subject(study: StudyFolder, row: SettingRow, axes: Sequence[str]) -> str:
    """A block's data set, with its positive class where that has a name."""
    dataset = label(row, [axis for axis in axes if axis == "dataset"], study.manifest.simulated)
    task = label(row, ["task"]) if "task" in axes and row["task"] != "positive" else ""
    return f"{dataset} for the task {task}" if dataset and task else dataset or (task and f"the task {task}")


def repetitions(study: StudyFolder, settings: Sequence[SettingRow]) -> str:
    """Such as "10 splits", "500 draws" or "one split"."""
    counts: dict[str, set[int]] = {}
    for row in settings:
        noun = "draw" if study.dataset_entry(row).independent_splits else "split"
        counts.setdefault(noun, set()).add(int(row["n_splits"]))
    return " or ".join(
        f"one {noun}" if found == {1} else f"{' or '.join(f'{count:,}' for count in sorted(found))} {noun}s"
        for noun, found in counts.items()
    )


def _spreads(measures: Sequence[Numbers]) -> tuple[bool, list[str]]:
    """Whether any cell has a standard deviation, and the names of the figures that stand in brackets."""
    options = measures[0].options
    kinds = {s.is_of_draws for m in measures for s in m.scores if options.deviation and not math.isnan(s.spread)}
    bracketed = ["Monte Carlo standard error"] if True in kinds else []
    if False in kinds and options.average == "median":
        return False, [*bracketed, "interquartile range over splits"]
    return False in kinds, bracketed


def contents(
    study: StudyFolder,
    measures: Sequence[Numbers],
    settings: Sequence[SettingRow],
    data: str = "",
    *,
    is_mean: bool = False,
) -> list[str]:
    (has_deviation, bracketed), over = _spreads(measures), repetitions(study, settings)
    average, (first, *others) = measures[0].options.average, measures
    what = f"{average} {first.column.title}{' in %' * first.in_percent}"
    if others:
        what = f"{average} of each measure"
    sentence = "".join([
        f"Cells give the {'mean of the ' * (is_mean and average != 'mean')}{what}",
        f" on {data}" if data else "",
        ", ± its standard deviation" if has_deviation else ",",
        f" from {over}" if over.startswith("one ") else f" over {over}",
        "." if others or first.column.sign > 0 else f"; {first.column.direction}.",
    ])  # fmt: skip
    return [sentence, f"In brackets is its {', or its '.join(bracketed)}."] if bracketed else [sentence]


def short_contents(
    study: StudyFolder, measures: Sequence[Numbers], settings: Sequence[SettingRow], *, is_mean: bool
) -> str:
    """The same as a title."""
    (has_deviation, bracketed), average = _spreads(measures), measures[0].options.average
    headings = "; ".join(numbers.heading for numbers in measures)
    if is_mean:
        has_simulated = simulated_note(settings, study.manifest.simulated)
        return headings + ", from medians" * (average == "median") + " (with simulated data)" * bool(has_simulated)
    brackets = f" over {repetitions(study, settings)} ({' or '.join(bracketed)})" if bracketed else ""
    return f"{headings}, {average}{' ± deviation' * has_deviation}{brackets}"


def signs(rows: Rows) -> list[str]:
    """What bold type and dashes mean, if the table has them."""
    cells = [cell for row in rows for cell in row]
    sentences = []
    if any(cell.is_best for cell in cells):
        has_worse = any(cell.mark == MARKS[Outcome.WORSE] for cell in cells)
        sentences.append(f"The best of each row{', among those not marked as worse,' * has_worse} is in bold.")
    if any(cell.text == NO_VALUE for cell in cells):
        sentences.append("A dash means that there is no such setting, or no such score.")
    return sentences


def tests(
    measures: Sequence[Numbers], against: str, family: str, of_cells: Outcomes, of_means: Outcomes = ()
) -> list[str]:
    """The tests that were made, from their outcomes alone. Holm's correction ran within each `family`."""
    lacks_fits = any(score.lacks_fits for numbers in measures for score in numbers.scores)
    sentences = ["A cell says how many fits it has if some failed or gave no score."] if lacks_fits else []
    paired, over_datasets = ([o for o in found if o and o is not Outcome.UNTESTED] for found in (of_cells, of_means))
    untested, made = [*of_cells, *of_means].count(Outcome.UNTESTED), {*paired, *over_datasets}
    if not made:
        return [*sentences, f"No score could be tested against {against}."] if untested else sentences
    are_splits = any(score.planned and not score.is_of_draws for numbers in measures for score in numbers.scores)
    kind = "paired tests that allow for overlapping splits" if are_splits else "paired tests over the draws"
    methods = [f"{kind}, at 5% with Holm's correction within {family}"] if paired else []
    methods += (
        ["for the mean, Wilcoxon's test over the data sets at 5%, with Holm's correction"] if over_datasets else []
    )
    signs = {"plus": Outcome.BETTER, "minus": Outcome.WORSE}
    if shown := {sign: outcome.value for sign, outcome in signs.items() if outcome in made}:
        finding = f"A {' or '.join(shown)} sign marks a score that is significantly {' or '.join(shown.values())} than"
    elif Outcome.UNSKILLED in made:
        finding = "Scores were tested against"
    else:
        finding = f"No score{' that was tested' * bool(untested)} was found to differ significantly from"
    sentences.append(f"{finding} {against} ({'; '.join(methods)}).")
    if paired and measures[0].options.average == "median":
        sentences.append("The paired tests compare means, not medians.")
    for column in (numbers.column for numbers in measures if numbers.column.measure.best_value is not None):
        sentences.append(f"The tests take the {column.compared_title}.")
    if paired and lacks_fits:
        sentences.append("A test uses the fits that both sides have.")
    if Outcome.UNSKILLED in made:
        sentences.append("A significant gain has no mark if the model has no skill, and ranks no better than guessing.")
    return [*sentences, f"{counted(untested, 'score')} could not be tested."] if untested else sentences


def shared(study: StudyFolder, settings: Sequence[SettingRow]) -> list[str]:
    """What all the settings have in common, since no row or column says it."""
    first = settings[0]
    constant = [a for a in study.choice_axes if a not in ("mode", "ratio") and not varying(settings, [a])]
    tuned = [axis for axis in constant if first[axis] == "auto"]
    fixed = label(first, [axis for axis in constant if axis not in tuned])
    sentences = [f"All fits share these settings: {fixed}."] if fixed else []
    return sentences + ([f"The training rows chose {' and '.join(tuned)}."] if tuned else [])


def whole(usual: str, options: TableSection, study: StudyFolder, settings: Sequence[SettingRow], part: str = "") -> str:
    """The user's caption or the usual one. `part` names the block, if there are several. Simulated data is named."""
    caption = usual
    if options.caption:
        caption = options.caption.strip()
        caption += "" if caption.endswith((".", "!", "?", "。")) else "."
        caption += f" This table is for {part}." if part else ""
    return labelled(caption, study, settings)


def labelled(caption: str, study: StudyFolder, settings: Sequence[SettingRow]) -> str:
    """The caption, with a word on any simulated data that it does not name yet."""
    note = simulated_note(settings, study.manifest.simulated)
    return f"{caption} {note}." if note and "(simulated)" not in caption else caption


def default_label(study: StudyFolder, options: TableSection) -> str:
    """Another measure's table gets another label, so that both can stand in one paper."""
    in_spec = next((section for section in study.table_sections if section.name == options.name), TableSection())
    columns = study.columns_of(options)
    measures = [] if columns == study.columns_of(in_spec) else [file_stem(column.name) for column in columns]
    words = "-".join(filter(None, [study.manifest.name, options.name, *measures]))
    return "tab:" + (re.sub(r"[^A-Za-z0-9_]+", "-", words).strip("-") or "results")
