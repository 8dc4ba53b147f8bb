"""A comparison of two models in sentences and a table."""

from rebalance.model.comparison import AMOUNT, TITLES, Comparison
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


def miss(found: Comparison) -> str:
    """Why the new model does not pass as no worse, or nothing if it does."""
    if found.differences and found.is_fair and not found.clearly(-1):
        return ""
    sentence = verdict(found)
    return sentence[0].lower() + sentence[1:]


def table(found: Comparison) -> TableBlock:
    titles = TITLES | {AMOUNT: f"amount found in the top {percent(found.reviewed)}"}
    rows = (
        [titles[name], f"{d.new:.3f}", f"{d.old:.3f}", f"{d.value:+z.3f}", "{:+z.3f} to {:+z.3f}".format(*d.interval)]
        for name, d in found.differences.items()
    )
    title = f"Against the old model, paired by {'whole groups' if found.by_group else 'rows'}"
    header = ["measure", "new", "old", "new less old", "joint 95% interval"]
    return TableBlock.of(header, rows, title + " (unfair)" * (not found.is_fair))
