"""Many data sets from one `path`, and what is said of their labels."""

from pathlib import Path

import pytest
from helpers import blobs, cli, run, study, write, write_table


@pytest.fixture(autouse=True)
def files(isolated):
    for seed, name in enumerate(
        ["sets/a10.csv", "sets/a2.csv", "more/a2.csv", "more/b[1].csv", "odd/license_fraud.csv", "odd/_b.csv"]
    ):
        Path(name).parent.mkdir(exist_ok=True)
        write_table(name, *blobs(seed=seed))
    for name in ("README.txt", ".DS_Store", "~$a2.xlsx", "a2.xml"):
        write(f"sets/{name}", "not data")


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("sets", ["a2.csv", "a10.csv"]),
        ("odd", ["_b.csv", "license_fraud.csv"]),
        ("sets/*.csv", ["a2.csv", "a10.csv"]),
        ("**/a2.csv", ["more/a2.csv", "sets/a2.csv"]),
        (["more/b[1].csv", Path("sets/a2.csv"), "sets/a?.csv"], ["b[1].csv", "a2.csv"]),
    ],
)
def test_each_file_is_a_data_set(path, names):
    assert run(dataset={"path": path}, splits={"repeats": 1}).summary.dataset.tolist() == names


def test_one_bad_file_is_named_before_any_fit():
    write("sets/z.csv", "a,y\n1,p\n2,q\nthree,q\n")
    assert "z.csv, line 4" in study("dataset: sets/", status=2).stderr
    assert "matches no data file" in study("dataset: sets/*.dat", status=2).stderr
    assert "`name` goes with one file" in study("dataset: {path: more, name: m}", status=2).stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("rare", "kind"),
    [
        ("yes", "Note"),
        ("north", "Note"),
        ("1", "Note"),
        ("No", "Warning"),
        ("negative", "Warning"),
        ("not_fraud", "Warning"),
    ],
)
def test_the_rarer_label_is_a_note_unless_it_sounds_negative(rare, kind):
    write_table("d.csv", *blobs(), labels=("other", rare))
    (line,) = cli("check", write("s.yaml", "dataset: d.csv\nscale: none")).stderr.splitlines()
    assert line.startswith(f"{kind}: d.csv: the rarer label")
    assert not cli("check", write("s.yaml", f"dataset: {{path: d.csv, positive: {rare}}}\nscale: none")).stderr
