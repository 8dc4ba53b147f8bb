"""A comparison of two models in sentences and a table."""

import numpy as np

from rebalance.core.errors import counted
from rebalance.core.measures import AROC
from rebalance.model.comparison import AMOUNT, TITLES, Comparison
from rebalance.model.gate import Gate
from rebalance.model.promise import percent
from rebalance.report.blocks import TableBlock
from rebalance.stats.differences import ANY_DIFFERENCE, FEWEST_UNITS


def verdict(found: Comparison) -> str:
    better, worse = (" and ".join(found.clearly(sign)) for sign in (1, -1))
    if not found.differences:
        return "The models cannot be compared on rows of one class."
    if not found.is_fair:
        names = [name for name, side in (("new", found.new), ("old", found.old)) if side.is_on_training_rows]
        who = "both models were" if len(names) == 2 else f"the {names[0]} model was"
        return f"The comparison is unfair: {who} trained on some of these rows. Use rows that neither has seen."
    if is_blind(found):
        units = "groups" if found.by_group else "rows"
        return f"The models cannot be told apart with under {FEWEST_UNITS} {units} of a class."
    if better and worse:
        return f"The new model is clearly better than the old one in {better}, but clearly worse in {worse}."
    if better or worse:
        return f"The new model is clearly {'better' if better else 'worse'} than the old one in {better or worse}."
    return "These rows show no clear difference between the new model and the old one."


def is_blind(found: Comparison) -> bool:
    return all(difference.interval == ANY_DIFFERENCE for difference in found.differences.values())


def miss(gate: Gate) -> str:
    """Why the new model does not pass, or nothing if it does."""
    if gate.outcome == "passed":
        return ""
    if gate.outcome in ("loss", "unfair"):
        sentence = verdict(gate.comparison)
        return sentence[0].lower() + sentence[1:]
    return _too_few(gate)


def _too_few(gate: Gate) -> str:
    found = gate.comparison
    name, positive = "negative" if found.lacks_negatives else "positive", found.new.scored.positive
    scarce = ~positive if found.lacks_negatives else positive
    held = counted(int(scarce.sum()), name)
    if found.groups is not None and scarce.any():
        held += f" in {counted(len(np.unique(found.groups[scarce])), 'group')}"
    sentences = [f"too few {name}s to rule out a loss of over {gate.margin:g} in AROC. These rows have {held}."]
    if aroc := found.differences.get(AROC.name):
        loss = f", and the loss may be up to {-aroc.interval[0]:.3f}" if aroc.noise else ""
        sentences.append(f"The new model has {aroc.new:.3f} against {aroc.old:.3f}{loss}.")
    if needed := gate.positives_needed:
        sentences.append(f"If the models are equally good, about {needed:,} positives would usually show it.")
    return " ".join([*sentences, "Keep the old model, or compare them on more labelled rows."])


def table(found: Comparison) -> TableBlock:
    titles = TITLES | {AMOUNT: f"amount found in the top {percent(found.reviewed)}"}
    rows = (
        [titles[name], f"{d.new:.3f}", f"{d.old:.3f}", f"{d.value:+z.3f}", "{:+z.3f} to {:+z.3f}".format(*d.interval)]
        for name, d in found.differences.items()
    )
    title = f"Against the old model, paired by {'whole groups' if found.by_group else 'rows'}"
    header = ["measure", "new", "old", "new less old", "joint 95% interval"]
    return TableBlock.of(header, rows, title + " (unfair)" * (not found.is_fair))
