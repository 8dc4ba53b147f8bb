import random
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, cli, study, write

SPEC = "dataset: {name: s3, rows: 900}\nC: [1, 10]\nsplits: {repeats: 20}\nscores: yes"
FOLDER = Path("results/s")


def computed(*flags):
    return int(re.search(r"(\d+) fits? computed", study(SPEC, *flags).stderr)[1])


def outputs():
    scores = pd.read_parquet(FOLDER / "scores.parquet")
    return (FOLDER / "summary.csv").read_bytes(), scores.drop(columns="score").to_csv(), scores.score.tolist()


def same_as(summary, other_columns, scores):
    """A fit may start from its neighbour's solution, so one that is made again alone can differ by round-off."""
    return summary, other_columns, pytest.approx(scores, abs=1e-11)


def garbled(content, seed):
    chance = random.Random(seed)
    start, size = chance.randrange(100, len(content)), chance.choice([1, 20, 3000])
    return content[:start] + chance.randbytes(size) + content[start + size :]


def test_a_damaged_store_keeps_its_intact_fits_and_gives_the_same_results():
    assert computed() == 40
    store, expected = FOLDER / "fits.sqlite", same_as(*outputs())
    whole = store.read_bytes()
    write(store, whole[:-100])
    assert 1 <= computed() <= 3
    assert outputs() == expected
    counts = []
    for damaged in [whole[: len(whole) // 2], b"no database", *(garbled(whole, seed) for seed in range(25))]:
        write(store, damaged)
        counts.append(computed())
        assert outputs() == expected
    assert sorted(counts)[len(counts) // 2] < 5
    assert {path.name for path in FOLDER.glob("*fits*")} == {"fits.sqlite"}


def test_a_store_without_checksums_is_judged_by_its_form():
    shutil.copytree(ROOT / "tests/fixtures/results-1", "old")
    store = Path("old/study/fits.sqlite")
    write(store, store.read_bytes().replace(b'"aroc": 0', b'"aroc": \0', 1))
    assert "Kept 5 intact fits" in cli("run", "old/study.yaml", "--out", "old", "--no-plot", "--jobs", 1).stderr


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"[]", b'{"format_version": 2}', b"[" * 100_000], ids=len)
def test_a_damaged_manifest_costs_no_fit_and_overwrite_cures_anything(content):
    computed()
    write(FOLDER / "manifest.json", content)
    assert "damaged" in cli("report", FOLDER, status=2).stderr
    assert "--overwrite" in study("dataset: s1", status=2).stderr
    assert computed() == 0
    for name in ("manifest.json", "fits.sqlite"):
        write(FOLDER / name, content)
    assert computed("--overwrite") == 40
