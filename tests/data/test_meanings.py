"""One value has one meaning, and codes are not quantities."""

import numpy as np
import openpyxl
import pytest
from claims import scores
from helpers import blobs, cli, load, run, write

from rebalance.core.errors import RebalanceError


def column(cells, **keys):
    rows = "".join(f'"{cell}",{index % 2}\n' for index, cell in enumerate(cells))
    return load(write("d.csv", "v,y\n" + rows), header=True, **keys)


def said(dataset):
    return " ".join((*dataset.facts, *dataset.warnings))


def test_case_and_outer_spaces_make_no_new_category_unless_the_user_says_so():
    cells = ["red", "RED", " red ", "Blue", "Red", "Blue"]
    dataset = column(cells)
    assert dataset.fields[0].levels == ("Blue", "red")
    assert dataset.x.toarray()[:, 1].tolist() == [1, 1, 1, 0, 1, 0]
    assert "'RED' as 'red' in v" in said(dataset)
    assert column(cells, verbatim="v").fields[0].levels == ("Blue", "RED", "Red", "red")


def test_near_duplicates_are_warned_of_and_real_differences_are_not():
    assert "'red' and 'red.' in v" in said(column(["red", "red.", "blue", "blue"]))
    assert "nearly" in said(column(["part time", "part-time"]))
    assert not column(["A+", "A-", "A", "v1.5", "v15", "1-2", "C", "C#", "<=5", ">5"]).warnings


def test_groups_match_in_any_case():
    assert load(write("d.csv", "who,n,y\nb,1,p\na,2,q\nB,3,q\n"), group="who").groups.tolist() == [0, 1, 0]


def test_mixed_booleans_are_two_values_and_letter_codes_stay_apart():
    assert column(["True", "0", "yes", "FALSE", "1", "True", "0", "N"]).x.toarray()[:, 1].tolist() == [
        1,
        0,
        1,
        0,
        1,
        1,
        0,
        0,
    ]
    assert column(["f", "n", "t", "y"]).fields[0].levels == ("f", "n", "t", "y")


def test_every_way_to_write_a_negative_amount():
    for cells in (["(5%)", "-5%", "(5)%", "\u22125 %", "0"], ["($0.05)", "$(0.05)", "-$0.05", "(0.05 $)", "$ -"]):
        assert column(cells).x.toarray().ravel().tolist() == [-0.05] * 4 + [0]


@pytest.mark.parametrize("other", ["2.5", "$2.5"])
def test_nan_is_a_gap_and_inf_is_an_error(other):
    dataset = column(["1", "NaN", other, "nan", "", "-nan"])
    assert np.isnan(dataset.x.toarray().ravel()).tolist() == [False, True, False, True, True, True]
    assert not dataset.warnings
    with pytest.raises(RebalanceError, match="line 3: 'Inf' in column 'v' is infinite"):
        column(["1", "Inf", other, "NaN"])


def test_leading_zeros_make_a_code():
    cells = ["04100", "93000", "", "00720"]
    assert column(cells).fields[0].levels == ("", "00720", "04100", "93000")
    assert column(cells, numeric="v").x[0, 0] == 4100
    assert column(["0", "0.5", "007.5", "10"]).fields[0].kind == "numeric"
    months = column(["01", "12", "07"])
    assert (months.fields[0].kind, "values such as 01" in said(months)) == ("numeric", True)


def test_a_code_keeps_its_meaning_in_a_workbook_and_when_its_zeros_are_lost():
    book = openpyxl.Workbook()
    for row in [("v", "y"), *[(4100, 1), (93000, 0), (93000, 0)] * 9]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "00000"
    book.save("d.xlsx")
    assert load("d.xlsx").fields[0].levels == ("04100", "93000")
    cli("fit", write("s.yaml", "dataset: d.xlsx"))
    assert scores(write("n.csv", "v\n4100\n93000\n")) == scores("d.xlsx")[:2]


def test_long_distinct_numbers_are_ids_and_prices_are_not():
    random = np.random.default_rng(0)
    with pytest.raises(RebalanceError, match="these only name rows"):
        column(random.integers(700_000_000, 800_000_000, 120))
    assert not column(random.integers(90_000, 3_000_000, 120)).ids


@pytest.mark.parametrize("seed", range(10))
def test_the_quick_screen_misses_no_column_that_gives_the_label_away(seed):
    x, positive = blobs(30, 400, 40, shift=0, seed=seed)
    x[:, 7] += 4.5 * positive
    x[:, 8] = np.where(positive, 0, x[:, 8] ** 2 + 1)
    x[positive, 9] = np.nan
    np.savetxt("d.csv", np.column_stack([x, positive]), delimiter=",")
    assert [name for doubt in load("d.csv").doubts if doubt.stops for name in doubt.columns] == ["8", "9", "10"]


def test_unlabelled_rows_are_counted_and_can_be_dropped_keeping_their_numbers():
    labels = ["", "p", "q", "NA", *"pqq" * 6, "?"]
    write("d.csv", "v,y\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels, 1)))
    with pytest.raises(RebalanceError, match=r"line 2: .* 3 rows.*`unlabelled: drop`"):
        load("d.csv")
    dataset = {"path": "d.csv", "unlabelled": "drop"}
    assert "3 rows without a label: lines 2, 5, 24." in said(load(**dataset))
    for splits in ({"folds": 2}, {"test": "d.csv"}):
        found = run(dataset=dataset, splits=splits, scores=True).scores.sort_values("row")
        assert found.row.tolist() == [2, 3, *range(5, 23)]
        assert found.label.tolist() == [labels[row - 1] == "p" for row in found.row]
    cli("fit", write("s.yaml", f"dataset: {dataset}"), "--anyway")
    assert len(scores("d.csv")) == 23
    assert "20 rows, 7 positive" in cli("evaluate", "model.rbm", "d.csv", "--unlabelled", "drop").stdout


def test_na_is_a_label_when_something_says_so():
    write("d.csv", "v,y\n" + "1,NA\n2,EU\n3,EU\n" * 9)
    with pytest.raises(RebalanceError, match=r"`not_missing: \[NA\]`"):
        load("d.csv")
    assert load("d.csv", positive="NA").positive.sum() == load("d.csv", not_missing="NA").positive.sum() == 9
    assert load(write("d.arff", "@attribute v real\n@attribute y {NA,EU}\n@data\n1,NA\n2,EU\n3,EU\n")).task == "NA"
    cli("fit", write("s.yaml", "dataset: {path: d.csv, positive: NA}"))
    assert "27 rows, 9 positive" in cli("evaluate", "model.rbm", "d.csv").stdout


def test_labels_that_merge_as_numbers_are_warned_of_and_can_be_kept_apart():
    write("d.csv", "v,y\n1,1.1\n2,1.10\n3,2\n4,2.0\n")
    assert "are merged: 1.1 and 1.10." in said(load("d.csv", positive="1.10"))
    assert load("d.csv", positive="1.10", verbatim="y").positive.tolist() == [False, True, False, False]
