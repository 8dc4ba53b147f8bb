"""The claims of Li, Chan and Fang, and their Table 1 beside ours."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from claim_tools import Claim, Study, each, span, tally

from rebalance.results.files import figure_table
from rebalance.stats.paired import ALPHA, holm

RIVALS = ("nusvc", "bsvc", "bsvc cost", "bsvc oversample", "bsvc undersample", "bsvc smote")
ENSEMBLES = tuple(f"hkme-{rule} undersample" for rule in ("avg", "det", "ldc", "qdc"))
IMBALANCES = {"breast": (10, 30, 50), "blood": (5, 10, 20)}
# The paper's BCR for RIVALS and ENSEMBLES, in its first two columns. Its third repeats its second.
PUBLISHED = {
    "breast": [
        *(("94.3 ± 1.8", "94.3 ± 1.8"), ("93.1 ± 2.5", "85.1 ± 3.2"), ("95.6 ± 1.0", "92.2 ± 4.5")),
        *(("50.2 ± 0.2", "50.1 ± 0.2"), ("95.3 ± 1.5", "92.2 ± 2.4"), ("88.0 ± 3.3", "77.6 ± 6.1")),
        *(("92.8 ± 1.0", "90.8 ± 2.9"), ("94.0 ± 1.5", "93.6 ± 1.3"), ("93.2 ± 1.4", "93.2 ± 1.5")),
        ("95.1 ± 1.2", "95.0 ± 1.2"),
    ],
    "blood": [
        *(("82.0 ± 9.8", "77.5 ± 6.8"), ("77.0 ± 10.6", "71.5 ± 8.2"), ("86.0 ± 9.7", "80.0 ± 12.2")),
        *(("59.5 ± 12.3", "52.0 ± 6.3"), ("82.0 ± 12.3", "84.5 ± 9.6"), ("75.5 ± 10.4", "72.0 ± 14.6")),
        *(("85.5 ± 12.3", "82.0 ± 10.1"), ("85.5 ± 8.6", "82.5 ± 8.2"), ("84.5 ± 8.3", "84.0 ± 8.4")),
        ("83.5 ± 11.0", "82.0 ± 7.9"),
    ],
}
LEAK = "Copies were probably made before cross-validation: see below."


def claims(results: Path) -> Iterator[Claim]:
    yield from checkerboard(Study(results, "checkerboard_imbalance", "bcr"))
    yield boundaries(Study(results, "checkerboard_boundaries", "bcr"))
    yield from real_sets(Study(results, "hybrid_table1", "bcr"))


def checkerboard(study: Study) -> Iterator[Claim]:
    """Orderings are judged on the mean BCR over all imbalances."""
    curves = {method: 100 * study.means(method=method) for method in (*RIVALS, ENSEMBLES[0])}
    mean = {method: curve.mean() for method, curve in curves.items()}

    def figures(*methods: str) -> str:
        return "Simulated: " + ", ".join(f"{method} {mean[method]:.1f}" for method in dict.fromkeys(methods))

    plain = curves["bsvc"]
    yield Claim(
        "Fig. 2",
        "Plain `bsvc` deteriorates as imbalance grows",
        f"Simulated: {each(plain, '.0f')}",
        (np.diff(plain) < 0).all(),
    )
    best, worst = max(mean, key=mean.__getitem__), min(mean, key=mean.__getitem__)
    reason = "A close rival leads."
    yield Claim(
        "Fig. 2",
        "The averaging ensemble is best (mean over imbalances)",
        figures(*sorted(mean, key=mean.__getitem__)[:-4:-1]),
        best == ENSEMBLES[0],
        reason,
    )
    order = ("bsvc cost", "bsvc undersample", "bsvc")
    yield Claim(
        "Fig. 2",
        "Costs beat undersampling, which beats plain `bsvc`",
        figures(*order),
        mean[order[0]] > mean[order[1]] > mean[order[2]],
        "The gaps are small.",
    )
    yield Claim(
        "Fig. 2",
        "SMOTE does reasonably well (above plain `bsvc`)",
        figures("bsvc smote", "bsvc"),
        mean["bsvc smote"] > mean["bsvc"],
    )
    yield Claim("Fig. 2", "Oversampling is worst", figures("bsvc oversample", worst), worst == "bsvc oversample", LEAK)
    yield _beats_undersampling(
        study, "Fig. 2", ENSEMBLES[:1], [{"imbalance": value} for value in study.values("imbalance")]
    )


def boundaries(study: Study) -> Claim:
    points = [point for point in study.folder.table(figure_table("boundary")) if point["series"] == "score"]
    one_class, two_class, ensemble = (np.array([float(p["value"]) for p in points]).reshape(3, -1) <= 0).mean(
        axis=1
    ) * 4
    figure = f"Simulated: areas {one_class:.2f}, {ensemble:.2f} and {two_class:.2f}; the true one is 0.50"
    statement = "The majority's region grows from `nusvc` to the ensemble to `bsvc`"
    return Claim("Fig. 3", statement, figure, one_class < ensemble < two_class, "It is one split.")


def real_sets(study: Study) -> Iterator[Claim]:
    rivals, ensembles = (np.array([study.means(method=method) for method in group]) for group in (RIVALS, ENSEMBLES))
    wins = ensembles > rivals.max(axis=0)
    reason = "The paper's own table does not show it either."
    yield Claim(
        "Table 1", "Every ensemble beats every other scheme in every case", f"{tally(wins)} cells", wins.all(), reason
    )
    means = 100 * ensembles.mean(axis=1)
    reason = "The rules differ little, and the paper's own Breast figures favour QDC."
    yield Claim(
        "Table 1", "LDC is the best rule", f"avg, det, ldc, qdc: {each(means, '.1f')}", means.argmax() == 2, reason
    )
    oversampled = 100 * study.means(method="bsvc oversample", dataset="breast")
    yield Claim(
        "Table 1", "Oversampling scores about 50 on Breast", span(oversampled, ".1f"), oversampled.max() < 55, LEAK
    )
    cases = [{"dataset": name, "imbalance": value} for name, values in IMBALANCES.items() for value in values]
    yield _beats_undersampling(study, "Table 1", ENSEMBLES, cases)


def _beats_undersampling(study: Study, source: str, ensembles: tuple[str, ...], cases: list[dict]) -> Claim:
    differences = [
        study.splits(method=method, **case) - study.splits(method="bsvc undersample", **case)
        for method in ensembles
        for case in cases
    ]
    tests = [test for test in map(study.test, differences) if test]
    clear = np.array(
        [p < ALPHA and test.difference > 0 for test, p in zip(tests, holm([t.p for t in tests]), strict=True)]
    )
    gains = span([100 * difference.mean() for difference in differences], "+.1f")
    figure = f"{'Simulated: ' * bool(study.folder.manifest.simulated)}gains of {gains} points; clear in {tally(clear)}"
    statement = "The ensemble beats undersampling by more than noise somewhere (Holm-corrected)"
    return Claim(
        source,
        statement,
        figure,
        clear.any(),
        "With 3 to 22 training positives, the splits vary more than the methods.",
    )


def table1(results: Path) -> str:
    study, lines = Study(results, "hybrid_table1", "bcr"), []
    for name, imbalances in IMBALANCES.items():
        lines += [f"| {name.title()} |" + "".join(f" 1:{n} ours | paper |" for n in imbalances), "|---|" + "--:|" * 6]
        for method, (first, second) in zip((*RIVALS, *ENSEMBLES), PUBLISHED[name], strict=True):
            means, deviations = (100 * study.column(f"bcr_{s}", dataset=name, method=method) for s in ("mean", "std"))
            cells = zip(means, deviations, (first, second, second), strict=True)
            lines.append(f"| {method} |" + "".join(f" {m:.1f} ± {d:.1f} | {paper} |" for m, d, paper in cells))
        lines.append("")
    return "\n".join(lines).rstrip()
