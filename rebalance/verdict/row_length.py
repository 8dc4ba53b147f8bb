"""How much of a score is left among rows of like length, on data whose row length alone tells the class."""

from collections.abc import Sequence

import numpy as np

from rebalance.core.measures import AROC, AROC_MATCHED
from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import DatasetEntry
from rebalance.verdict.evidence import Context
from rebalance.verdict.kept_scores import Picks
from rebalance.verdict.selection import Recommendation

MOST_NAMED = 3  # data sets; more are summed up in one sentence
LEAST_LEAD = 0.02  # over guessing, below which a share of that lead means nothing
DOUBTFUL_SHARE = 0.2  # of that lead


def length_words(context: Context, entry: DatasetEntry, advice: Recommendation) -> str:
    """The figures for the recommended model, if length tells the class."""
    if entry.length_aroc is None:
        return ""
    _, matched = _scores(context, advice.recommended.picks)
    return (
        f"alone it gives an AROC of {max(entry.length_aroc, 1 - entry.length_aroc):.3f}. The model gets {matched:.3f} "
        f"among rows of like length (`{AROC_MATCHED.name}`)."
    )


def length_doubt(context: Context, entry: DatasetEntry, advice: Recommendation) -> str:
    """A doubt if length explains much of the lead over guessing. That share is (AROC - matched) / (AROC - 1/2)."""
    if entry.length_aroc is None:
        return ""
    plain, matched = _scores(context, advice.recommended.picks)
    if not plain >= 0.5 + LEAST_LEAD or not (share := min((plain - matched) / (plain - 0.5), 1)) >= DOUBTFUL_SHARE:
        return ""
    return (
        f"Positives are {'longer' if entry.length_aroc > 0.5 else 'shorter'} than other rows, and that alone explains "
        f"{share:.0%} of the model's lead over guessing."
    )


def _scores(context: Context, picks: Picks) -> tuple[float, float]:
    """The mean AROC over all pairs of rows, and over those of like length."""
    plain, matched = (float(context.picked(measure.name, picks).mean()) for measure in (AROC, AROC_MATCHED))
    return plain, matched


def length_warnings(study: StudyFolder, judged: Sequence[tuple[Context, Recommendation | None]]) -> list[str]:
    """The figures are those of the recommended model, or else of the setting with the highest mean AROC."""
    found = []
    for context, advice in judged:
        of_length = study.dataset_entry(context.settings[0]).length_aroc
        means = np.nan_to_num(context.values(AROC.name).mean(axis=1))
        if of_length is None or not (advice or means.any()):
            continue
        picks = advice.recommended.picks if advice else np.full(len(context.runs[0]), means.argmax())
        model = "the recommended model" if advice else f"the best setting ({context.label(picks[0])})"
        found.append((context.name, model, (of_length, *_scores(context, picks))))
    if len(found) <= MOST_NAMED:
        return [_sentence(name, model, *figures) for name, model, figures in found]
    warnings = []
    for is_longer in (True, False):
        if alike := [figures for _, _, figures in found if (figures[0] > 0.5) == is_longer]:
            where = f"On average over {len(alike)} of the {len(judged)} data sets"
            warnings.append(_sentence(where, "each one's best setting", *np.mean(alike, axis=0)))
    return warnings


def _sentence(where: str, model: str, of_length: float, plain: float, matched: float) -> str:
    share = f", so {max(matched - 0.5, 0) / (plain - 0.5):.0%} of its lead over guessing is left"
    return (
        f"{where}: positives have {'more' if of_length > 0.5 else 'fewer'} words or features than negatives, and row "
        f"length alone gives an AROC of {max(of_length, 1 - of_length):.3f}. The AROC of {model} is {plain:.3f}, and "
        f"{matched:.3f} among rows of like length{share if matched < plain and plain >= 0.5 + LEAST_LEAD else ''}. "
        f"If length only shows how much was written or studied, judge by `{AROC_MATCHED.name}`."
    )
