"""Random tables, written in every format by other code, must come back as the same data."""

import numpy as np
import pandas as pd
import pytest
from helpers import load, write
from sklearn.datasets import dump_svmlight_file

WORDS = ["red", "dark blue", "it's", "a,b", "x;y", "50% off", "größe", 'the "best" one', "{z}", "007a"]


def random_table(seed):
    """The frame, and the matrix that it stands for."""
    random = np.random.default_rng(seed)
    rows, columns, blocks = random.integers(12, 60), {}, []
    for index in range(random.integers(1, 7)):
        is_gap = (random.random(rows) < random.choice([0, 0.2])) & (np.arange(rows) > 5)
        if random.random() < 0.6:
            values = (random.normal(size=rows) * 10.0 ** random.integers(-2, 7)).round(random.choice([0, 2, 6]))
            columns[f"n {index}"] = np.where(is_gap, np.nan, values)
            blocks.append(columns[f"n {index}"][:, None])
        else:
            values = np.where(is_gap, "", random.choice(random.choice(WORDS, 3, replace=False), rows))
            columns[f"c {index}"] = pd.Series(values).replace("", None)
            blocks.append(values[:, None] == np.unique(values))
    return pd.DataFrame(columns).assign(y=np.where(random.permutation(rows) < 4, "yes", "no")), np.hstack(blocks) * 1.0


def write_arff(frame, name, *, is_sparse):
    def quoted(value):
        return (
            "?" if pd.isna(value) else "'" + value.replace("'", "\\'") + "'" if isinstance(value, str) else str(value)
        )

    kinds = {c: "real" if c[0] == "n" else "{" + ",".join(map(quoted, frame[c].dropna().unique())) + "}" for c in frame}
    head = "".join(f"@attribute '{column}' {kind}\n" for column, kind in kinds.items())
    rows = (
        "{" + ",".join(f"{i} {quoted(v)}" for i, v in enumerate(row) if v != 0) + "}"
        if is_sparse
        else ",".join(map(quoted, row))
        for row in frame.itertuples(index=False)
    )
    write(name, f"@relation r\n{head}@data\n" + " % note\n".join(rows))


WRITERS = {
    "d.csv": lambda frame, name: frame.to_csv(name, index=False),
    "indexed.csv.gz": lambda frame, name: frame.to_csv(name, na_rep="NaN", lineterminator="\r\n"),
    "european.csv": lambda frame, name: frame.to_csv(name, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "r.tsv": lambda frame, name: frame.to_csv(name, sep="\t", na_rep="NA", index_label=False, quoting=2),
    "d.xlsx": lambda frame, name: frame.to_excel(name, index=False),
    "d.parquet": lambda frame, name: frame.rename_axis("case").set_axis(frame.index[::-1] ** 2).to_parquet(name),
    "d.arff": lambda frame, name: write_arff(frame, name, is_sparse=False),
    "sparse.arff": lambda frame, name: write_arff(frame, name, is_sparse=True),
    "keel.dat": lambda frame, name: write_arff(frame, name, is_sparse=False),
}


@pytest.mark.parametrize("seed", range(20))
def test_every_format_gives_back_the_table(seed):
    frame, expected = random_table(seed)
    positive = (frame.y == "yes").tolist()
    for name, writer in WRITERS.items():
        writer(frame, name)
        dataset = load(name)
        np.testing.assert_allclose(dataset.x.toarray(), expected, rtol=1e-14, err_msg=name)
        assert dataset.positive.tolist() == positive
    complete = np.column_stack([np.ones(len(frame)), np.nan_to_num(expected), np.ones(len(frame))])
    np.savez("d.npz", X=complete, y=positive)
    dump_svmlight_file(complete, np.array(positive, int), "d.svm", zero_based=bool(seed % 2))
    for name in ("d.npz", "d.svm"):
        np.testing.assert_allclose(load(name).x.toarray(), complete, rtol=1e-14)
