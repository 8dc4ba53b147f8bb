import hashlib
import tarfile
from dataclasses import replace
from http.client import IncompleteRead
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, read_rows, run, write

from rebalance.core.arrays import column_counts
from rebalance.data.builtin import BUILT_IN, ahr, reuters
from rebalance.data.corpus import Corpus
from rebalance.data.source import Source, Task
from rebalance.validation.splitters import Holdout

SGML = """<REUTERS TOPICS="YES" LEWISSPLIT="TRAIN" NEWID="1"><TOPICS><D>corn</D><D>corn</D></TOPICS>
<PLACES><D>usa</D></PLACES>
<TEXT>&#2;<TITLE>MAIZE PRICES</TITLE><DATELINE>Chicago - </DATELINE>
<BODY>The prices of &lt;Acme> rose 5 a caf\xe9</BODY></TEXT></REUTERS>
<REUTERS TOPICS="YES" LEWISSPLIT="TEST" NEWID="2"><TOPICS></TOPICS><TEXT TYPE="BRIEF">Running</TEXT></REUTERS>
<REUTERS TOPICS="NO" LEWISSPLIT="TRAIN" NEWID="3"><TOPICS></TOPICS><TEXT>left out</TEXT></REUTERS>
<REUTERS TOPICS="YES" LEWISSPLIT="NOT-USED" NEWID="4"><TOPICS></TOPICS><TEXT>left out</TEXT></REUTERS>"""


def built_in(name, task=None, **parameters):
    return BUILT_IN[name].load(Source(name, task and Task(task, (task,)), parameters=tuple(parameters.items())))


@pytest.mark.parametrize(("name", "columns", "ones_in_positives"), [("s1", 1000, 270), ("s3", 20, 216)])
def test_s1_and_s3_follow_the_recipe(name, columns, ones_in_positives):
    data = built_in(name)
    informative = data.x[:, 0].toarray().ravel()
    assert (data.x.shape, data.positive.sum()) == ((9000, columns), 270)
    assert (informative[data.positive].sum(), informative[~data.positive].sum()) == (ones_in_positives, 1746)
    assert data.x[:, 1:].mean() == pytest.approx(0.02, abs=0.001)


@pytest.mark.parametrize("seed", range(4))
def test_s2_positives_fill_a_region_of_about_2004_rows(seed):
    data = built_in("s2", data_seed=seed, positive_share=0.19)
    patterns = [tuple(row) for row in data.x[:, :10].toarray()]
    inside = {pattern for pattern, positive in zip(patterns, data.positive, strict=True) if positive}
    assert sum(pattern in inside for pattern in patterns) == pytest.approx(2004, rel=0.11)


def test_s1_matches_the_reference_figures():
    ratios = {"mode": "mixture", "ratios": [0, 1, 10, "all"]}
    summary = run(dataset="s1", C=1000, balancing=ratios, splits={"train": "1/3"}).summary
    assert summary.aroc_mean.tolist() == pytest.approx([0.90, 0.90, 0.84, 0.80], abs=0.02)


def test_checkerboard_draws_fresh_rows_in_the_right_cells():
    first, second = (Holdout().split(built_in("checkerboard"), index) for index in (0, 1))
    x, positive = first.dataset.x.toarray(), first.dataset.positive
    inside = ((x >= 0) & (x < 0.5)).all(axis=1) | ((x >= 0.5) & (x < 1)).all(axis=1)
    assert np.array_equal(inside, ~positive)
    assert (len(first.train), positive[first.test].sum(), len(first.test)) == (512, 1000, 2000)
    assert (x.min(), x.max()) == pytest.approx((-0.5, 1.5), abs=0.02)
    assert first.dataset.fingerprint != second.dataset.fingerprint


def test_sgml_recipe_on_documents_read_by_hand():
    corpus = reuters.parse(SGML)
    # The stems are acm, caf, maiz, price, rose and run.
    assert corpus.x.toarray().tolist() == [[1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 1]]
    assert (corpus.classes, corpus.rows_in(["corn"]).tolist()) == (("corn",), [True, False])


def test_real_counts(real_data):
    corpus = reuters.load_corpus()
    assert corpus.x.shape == (12902, 23575)
    topics = (["earn"], ["corn"], ["dlr", "money-supply", "oilseed", "sugar", "coffee"])
    assert [corpus.rows_in(names).sum() for names in topics] == [3964, 237, 808]
    for name, shape, positives in (("breast", (683, 9), 239), ("blood", (194, 4), 67)):
        assert (built_in(name).x.shape, built_in(name).positive.sum()) == (shape, positives)
    assert built_in("blood").x[0].toarray().tolist() == [[167, 89, 25.6, 364]]


@pytest.fixture
def mirror(served, tmp_path, monkeypatch):
    """A loopback server with a two-document archive in the place of Reuters."""
    with tarfile.open(served / "reuters21578.tar.gz", "w:gz") as archive:
        archive.add(write("reut2-000.sgm", SGML.encode("latin-1")))
    digest = hashlib.sha256((served / "reuters21578.tar.gz").read_bytes()).hexdigest()
    monkeypatch.delenv("REBALANCE_DATA", raising=False)
    monkeypatch.setenv("REBALANCE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(reuters, "ARCHIVE", replace(reuters.ARCHIVE, sha256=digest))
    monkeypatch.setattr(reuters, "MODAPTE_DOCUMENTS", 2)
    monkeypatch.setattr(Corpus, "rows_in", lambda self, names: self.membership[:, 0])
    return served / "reuters21578.tar.gz"


def test_a_download_is_checked_and_cached_with_its_matrix(mirror, monkeypatch):
    assert "2 rows, 6 columns" in cli("data", "download", "reuters").stdout
    mirror.unlink()
    reuters._corpus_at.cache_clear()
    monkeypatch.setattr(reuters, "parse", None)
    assert "2 rows, 6 columns" in cli("data", "download", "reuters").stdout


@pytest.mark.parametrize("fault", ["absent", "altered"])
def test_a_failed_download_says_which_file_to_put_where(mirror, fault):
    mirror.unlink() if fault == "absent" else mirror.write_bytes(b"other")
    message = cli("data", "download", "reuters", status=2).stderr
    assert str(Path("cache/reuters21578.tar.gz").resolve()) in message
    assert "REBALANCE_DATA" in message
    assert not Path("cache/reuters21578.tar.gz").exists()


def test_the_stand_in_has_the_published_shape():
    data = built_in("ahr", "either")
    assert (data.name, data.x.shape) == ("ahr-sim", (4507, 18330))
    assert [built_in("ahr", task).positive.sum() for task in ahr.TASKS] == [57, 70, 127]
    train = Holdout().split(data, 0).train
    x, positive = data.x[train], data.positive[train]
    negative_only = (column_counts(x[positive]) == 0) & (column_counts(x[~positive]) > 0)
    assert negative_only.sum() == pytest.approx(14_610, rel=0.1)  # the published count, by the rule of its claim
    assert column_counts(data.x).max() > 100 * np.median(column_counts(data.x))


def write_ahr_files():
    write("train.txt", "gene\tclass\nYA1\tnc\nYA2\tchange\nYA3\tnc\n")
    write("test.txt", "YA4,control\r\nya5,NC\r\n")
    write("links.txt", "YA1 11\nYA2 11\nYA2 12\nYA3 13\nYA4 13\nYA5 99\nYZ9 12\n")
    Path("abstracts").mkdir()
    for key, text in {11: "Yeast kinases", 12: "The rare word", 13: "yeast membranes"}.items():
        write(f"abstracts/{key}.txt", text)
    write("where.txt", "YA1 chromosome structure | nucleus\nYA2 chromosome structure\n")
    write("pairs.txt", "YA1 YA5\nYA5 YA1\nYA3 YZ9\n")
    return [
        "--labels",
        "train.txt",
        "--labels",
        "test.txt",
        "--links",
        "links.txt",
        "--abstracts",
        "abstracts",
        "--localization",
        "where.txt",
        "--interactions",
        "pairs.txt",
    ]


def test_import_builds_the_matrix_worked_by_hand():
    result = cli("data", "import", "ahr", *write_ahr_files())
    assert "4380" in result.stdout
    assert "1 linked abstract not found" in result.stderr
    # "yeast" is too frequent and "rare word" in one gene only. Columns: kinas, two levels, membran, 3 partners.
    assert built_in("ahr", "either").x.toarray().tolist() == [
        [1, 1, 1, 0, 0, 1, 0],
        [1, 1, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 0, 0, 1],
        [0, 0, 0, 1, 0, 0, 0],
        [0, 0, 0, 0, 1, 0, 0],
    ]
    assert built_in("ahr", "either").positive.tolist() == [False, True, False, True, False]
    assert "--overwrite" in cli("data", "import", "ahr", "--labels", "train.txt", status=2).stderr


def test_files_that_use_common_names_give_the_same_matrix_with_aliases():
    options = write_ahr_files()
    cli("data", "import", "ahr", *options)
    expected = built_in("ahr", "either").x.toarray()
    for name in ("links.txt", "pairs.txt"):
        write(
            name,
            Path(name).read_text().replace("YA1", "sec4").replace("YA3", "Cdc1") + "both 12\n" * (name == "links.txt"),
        )
    write("aliases.txt", "YA1\tSEC4|both\nCDC1 YA3\nYA4 both YA2\n")
    result = cli("data", "import", "ahr", *options, "--aliases", "aliases.txt", "--overwrite")
    assert "1 left out that name several genes" in result.stderr
    assert np.array_equal(built_in("ahr", "either").x.toarray(), expected)


def test_real_and_simulated_results_never_mix():
    spec = write("ahr.yaml", "dataset: ahr\nbalancing: {mode: mixture, ratios: 0}\nsplits: {repeats: 1}")
    assert "rebalance data import ahr" in cli("run", spec, "--no-plot", "-j", 1).stderr
    assert read_rows("results/ahr/runs.csv")[0]["dataset"] == "ahr-sim"
    assert (
        "allow_simulated" in cli("check", write("s.yaml", "dataset: {name: ahr, allow_simulated: no}"), status=2).stderr
    )

    cli("data", "import", "ahr", "--matrix", write("m.svm", "0 1:1\n1 2:1\n2 2:1 3:1\n" * 5))
    assert "--overwrite" in cli("run", spec, "--no-plot", status=2).stderr
    assert "SIMULATED" not in cli("run", spec, "--no-plot", "--overwrite").stderr
    assert {row["dataset"] for row in read_rows("results/ahr/runs.csv")} == {"ahr"}


def test_a_download_that_is_cut_off_gives_a_message(monkeypatch):
    def cut_off(**_):
        raise IncompleteRead(b"")

    monkeypatch.delenv("REBALANCE_DATA", raising=False)
    monkeypatch.setattr("imblearn.datasets.fetch_datasets", cut_off)
    assert "Could not download" in cli("check", write("s.yaml", "dataset: imblearn/oil"), status=2).stderr
