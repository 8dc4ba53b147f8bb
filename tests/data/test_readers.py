import gzip

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, load, run, write, write_table
from scipy import sparse

from rebalance.core.errors import RebalanceError

CLEAN = "size,colour,y\n1.5,red,no\n2000.25,blue,yes\n-3,red,no\n0.5,blue,no\n4,red,yes\n6,red,no\n"


MATRIX = [[1.5, 0, 1], [2000.25, 1, 0], [-3, 0, 1], [0.5, 1, 0], [4, 0, 1], [6, 0, 1]]


POSITIVE = [False, True, False, False, True, False]


BODY = CLEAN.split("\n", 1)[1]


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


ARFF = "% note\n@RELATION r\n@attribute 'the size' NUMERIC\n@attribute colour {red, 'blue'}\n"
ARFF += "@attribute y {no,yes}\n@data\n"


SAME_TABLE = {
    "clean.csv": CLEAN,
    "headerless.csv": BODY,
    "bom_crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "spaces.dat": BODY.replace(",", "   "),
    "european.csv": EUROPEAN,
    "european_headerless.csv": EUROPEAN.split("\n", 1)[1],
    "european_thousands.csv": EUROPEAN.replace("2000", "2.000"),
    "thousands.csv": CLEAN.replace("2000.25", '"$2,000.25"'),
    "sep_hint.csv": "sep=;\n" + EUROPEAN,
    "title.csv": "Loans, second quarter\n\n" + EUROPEAN,
    "padded_title.csv": "Loans,,\nExported today,,\n,,\n" + CLEAN,
    "blank_rows.csv": CLEAN.replace("yes\n", "yes\n\n,,\n"),
    "trailing_delimiter.csv": CLEAN.replace("\n", ",\n"),
    "padded_cells.csv": CLEAN.replace(",", " , "),
    "odd_spaces.csv": CLEAN.replace("red", "red wine").replace("red ", "red\u00a0 ", 1),
    "quoted_labels.csv": CLEAN.replace("yes", "'yes'").replace("no", '"no"'),
    "mixed_case_labels.csv": CLEAN.replace("yes", "YES", 1),
    "typographic_minus.csv": CLEAN.replace("-", "\u2212"),
    "repeated_header.csv": CLEAN.replace("-3", "size,colour,y\n-3"),
    "row_index.csv": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "zipped.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "dense.arff": ARFF + BODY,
    "zipped.arff.gz": gzip.compress((ARFF + BODY).encode(), mtime=0),
    "sparse.arff": ARFF + "{0 1.5}\n{0 2000.25,1 'blue',2 yes}\n{0 -3}\n{0 .5, 1 blue}\n{0 4,2 yes}\n{0 6}\n",
    "keel.dat": ARFF.replace("NUMERIC", "real[-3, 2001]").replace("@data", "@inputs a, b\n@outputs y\n@data") + BODY,
}


def assert_clean(dataset):
    assert dataset.x.toarray().tolist() == MATRIX
    assert dataset.positive.tolist() == POSITIVE


@pytest.mark.parametrize("name", SAME_TABLE)
def test_text_forms_give_the_clean_table(name):
    assert_clean(load(write(name, SAME_TABLE[name])))


def test_excel_and_parquet_give_the_clean_table():
    frame = pd.read_csv(write("d.csv", CLEAN))
    frame.to_excel("d.xlsx", startrow=2, startcol=1, index=False)
    frame.set_axis([5, 3, 1, 2, 9, 8]).to_parquet("d.parquet")
    assert_clean(load("d.xlsx"))
    assert_clean(load("d.parquet"))
    with pd.ExcelWriter("two.xlsx") as book:
        frame.head(2).to_excel(book, sheet_name="old")
        frame.to_excel(book, sheet_name="new")
    with pytest.raises(RebalanceError, match="Choose one with `sheet`"):
        load("two.xlsx")
    assert_clean(load("two.xlsx", sheet="new"))
    with pd.ExcelWriter("notes.xlsx") as book:
        pd.Series(["Exported today"]).to_excel(book, sheet_name="Read me", index=False)
        frame.to_excel(book, sheet_name="data")
    assert_clean(load("notes.xlsx"))


def test_matrix_formats_give_the_clean_table():
    x = sparse.csr_matrix(MATRIX)
    np.savez("dense.npz", X=MATRIX, y=POSITIVE)
    np.savez("csr.npz", data=x.data, indices=x.indices, indptr=x.indptr, shape=x.shape, y=np.array(POSITIVE, int))
    for base in (0, 1):
        rows = (" ".join(f"{j + base}:{v}" for j, v in enumerate(row) if v) for row in MATRIX)
        write(
            f"base{base}",
            "".join(f"{'+1' if y else '-1'} {row} # note\r\n" for y, row in zip(POSITIVE, rows, strict=True)),
        )
    for name in ("dense.npz", "csr.npz", "base0", "base1"):
        assert_clean(load(name))


@pytest.mark.parametrize(
    ("name", "text", "message", "settled_by"),
    [
        (
            "d.csv",
            CLEAN.replace("-3", "unknown"),
            "line 4: 'unknown' in column 'size' is not a number",
            {"missing": "unknown"},
        ),
        ("d.csv", CLEAN.replace("-3", "3more"), "nominal: ['size']", {"nominal": "size"}),
        ("d.csv", BODY.replace("1.5", "oops"), "header", {"header": False, "missing": "oops"}),
        ("d.csv", CLEAN.replace("-3", "-inf"), "infinite", {"ignore": "size"}),
        ("d.csv", CLEAN.replace("-3", "1e999"), "infinite", None),
        ("d.csv", 'a,y\n"1,234",p\n"2,500",q\n7,q\n', "decimal: ','", {"decimal": "."}),
        ("d.csv", "a;y\n1.234;p\n2.500;q\n7;q\n", "decimals or thousands", {"decimal": ","}),
        ("d.csv", EUROPEAN.replace("0,5", "0.5"), "has a decimal point", None),
        ("d.csv", CLEAN.replace("-3,red", "-3"), "line 4 has 2 cells", None),
        ("d.csv", CLEAN.replace("-3,red", "-3,red,dark"), "line 4 has 4 cells", None),
        ("d.csv", CLEAN.replace("-3,red", '-3,"red'), "line 4: a quote is not closed", None),
        ("d.csv", CLEAN + "Total,,\n", "line 8", None),
        ("d.csv", CLEAN.replace("-3,red,no", "-3,red,"), "line 4: the label in column 'y' is missing", None),
        ("d.csv", CLEAN.replace("colour", "size"), "two columns are named 'size'", None),
        ("d.csv", CLEAN.replace("yes", "no"), "one class", None),
        ("d.csv", CLEAN.replace("no", "maybe", 1), "Name the positive one", {"positive": "yes"}),
        ("d.csv", CLEAN.replace("red", "rosé").encode("cp1252"), "`encoding`", {"encoding": "cp1252"}),
        ("d.csv", CLEAN.encode("utf-16"), "`encoding`", {"encoding": "utf-16"}),
        ("d.csv", "", "is empty", None),
        ("d.csv", "\n \n", "is empty", None),
        ("d.csv", "size,colour,y\n", "no data rows", None),
        ("d.csv.gz", CLEAN, "Cannot read", None),
        ("d.svm", "1 1:1\n-1 2:nan\n", "line 2: feature 2 is NaN", None),
        ("d.svm", "1 1:1\n\n-1 2:inf\n", "line 3: feature 2 is infinite", None),
        ("d.svm", "1 1:1\n-1 4294967297:1\n", "line 2: the feature index 4294967297 does not fit in 32 bits", None),
        ("d.tsv", 'a\tb\ty\n1\t"Big\tp\n2\tok\tq\n3\t5"\tq\n4\tok\tq\n', "over what look like rows", {"quotes": False}),
        ("d.csv", "a,b\n0.5,1,p\n1.5,2,q\n", "one cell fewer", None),
        ("d.svm", "1 1:1\n-1 3:1 2:1\n", "line 2: the feature index 2 is repeated or out of order", None),
        ("d.svm", "1 1:1\n-1 2:1,5\n", "line 2: '2:1,5' is not index:value", None),
        ("d.svm", "1 1:1\nnan 2:1\n", "label", None),
        ("d.arff", ARFF + BODY.replace("blue", "green"), "line 8: 'green' is not a declared level", None),
        ("d.arff", ARFF + "1,red\n", "line 7 has 2 values for 3 attributes", None),
        ("d.xlsx", CLEAN, "not a readable .xlsx", None),
        ("d.parquet", CLEAN, "not a readable Parquet", None),
        ("d.npz", CLEAN, "not a .npz archive", None),
        ("d.xls", CLEAN, "Save it as", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_doubtful_files_name_the_cause_and_the_key_that_settles_it(name, text, message, settled_by):
    with pytest.raises(RebalanceError) as caught:
        load(write(name, text))
    assert message in str(caught.value)
    if settled_by:
        assert load(name, **settled_by).positive.any()


def test_pickled_arrays_are_never_loaded():
    np.savez("d.npz", X=np.array([[{}]], object), y=[1])
    with pytest.raises(RebalanceError, match="never loaded"):
        load("d.npz")


def test_free_text_becomes_stems():
    path = write("d.csv", 'note,y\n"The engines were failing, badly",p\nan engine runs,q\n,q\n')
    dataset = load(path, text="note")
    assert dataset.fields[0].levels == ("an", "badli", "engin", "fail", "run", "the", "were")
    assert dataset.x.toarray().tolist() == [[0, 1, 1, 1, 0, 1, 1], [1, 0, 1, 0, 1, 0, 0], [0] * 7]


def test_unions_and_numeric_label_spellings():
    path = write("d.csv", "y,a\n1,5\n2.0,6\n+1,7\n3,8\n")
    assert load(path, target="y", positive={"any": [1, 2]}).positive.tolist() == [True, True, True, False]
    assert load(path, target=1, positive="1.0").positive.tolist() == [True, False, True, False]


def test_other_labels_of_a_multi_label_file_are_not_features():
    path = write("d.csv", "a,cat,dog\n5,1,0\n6,1,1\n7,0,0\n")
    for keys in ({"target": "dog"}, {"positive": "dog"}):
        dataset = load(path, labels=["cat", "dog"], **keys)
        assert (dataset.x.shape, dataset.positive.tolist()) == ((3, 1), [False, True, False])
    assert load(write("d.svm", "1,3 1:1\n2 1:2\n 1:3\n3 1:4\n"), positive=3).positive.tolist() == [
        True,
        False,
        False,
        True,
    ]


def test_libsvm_test_files_keep_the_training_columns():
    # Read alone, the test file would look 0-based and wider, and the training file 1-based.
    write("train.svm", "1 1:1\n1 1:2\n-1 2:1\n-1 2:2\n")
    write("test.svm", "1 0:1 1:1\n-1 2:1 9:1\n")
    results = run(dataset="train.svm", splits={"test": "test.svm"})
    assert results.runs.aroc[0] == 1
    assert any("off by one" in warning for warning in results.manifest["warnings"])


def test_hashed_feature_numbers_cost_no_memory():
    write("train.svm", "1 7:1\n1 7:2\n-1 2000000000:1\n-1 2000000000:2\n")
    write("test.svm", "1 5:9 7:1\n-1 2000000000:1 2000000001:9\n")
    assert load("train.svm").x.toarray().tolist() == [[1, 0], [2, 0], [0, 1], [0, 2]]
    assert run(dataset="train.svm", splits={"test": "test.svm"}).runs.aroc[0] == 1


def test_a_blank_column_keeps_its_position_without_a_header():
    dataset = load(write("d.csv", "1,,5,0,\n2,,6,1,\n3,,7,0,\n"), ignore=[2, 3])
    assert (dataset.x.toarray().tolist(), dataset.positive.tolist()) == ([[1], [2], [3]], [False, True, False])


def test_the_decimal_mark_leaves_excels_true_numbers_alone():
    pd.DataFrame({"a": [1.125, -0.004, 3.0], "b": ["1,5", "2.000,5", "3"], "y": list("pqq")}).to_excel(
        "d.xlsx", index=False
    )
    for keys in ({}, {"decimal": ","}):
        assert load("d.xlsx", **keys).x.toarray().tolist() == [[1.125, 1.5], [-0.004, 2000.5], [3, 3]]


def test_a_test_file_with_other_labels_or_the_same_groups_is_called_out():
    write("train.csv", CLEAN)
    write("test.csv", CLEAN.replace("yes", "Y", 1))
    with pytest.raises(RebalanceError, match=r"has labels that train.csv lacks: y"):
        run(dataset="train.csv", splits={"test": "test.csv"})
    write("test.csv", CLEAN)
    warnings = run(dataset={"path": "train.csv", "group": "colour"}, splits={"test": "test.csv"}).manifest["warnings"]
    assert any("shares 2 groups" in warning for warning in warnings)


def test_a_test_file_is_matched_by_column_name():
    write("train.csv", CLEAN)
    write("test.csv", "y,extra,colour,size\nyes,1,green,3000\nno,1,red,-9\n")
    assert run(dataset="train.csv", splits={"test": "test.csv"}).runs.aroc[0] == 1


def test_ids_and_giveaways_are_found():
    x, positive = blobs(shift=0.5)
    frame = pd.DataFrame({"x": x[:, 0], "serial": np.arange(120), "name": [f"n{i}" for i in range(120)]})
    frame = frame.assign(refund=positive * 3.5, state=np.where(positive, "lost", "open"), y=positive)
    frame.to_csv("d.csv", index=False)
    dataset = load("d.csv")
    assert (dataset.ids, [d.columns for d in dataset.doubts]) == (("serial", "name"), [("refund",), ("state",)])
    assert not load(write_table("plain.csv", x, positive)).doubts


@pytest.mark.parametrize(
    ("name", "keys", "rows", "positives", "fields"),
    [
        ("yeast4.dat", {}, 1484, 51, 8),
        ("abalone19.dat", {}, 4174, 32, 8),
        ("car-good.dat", {}, 1728, 69, 6),
        ("cleveland-0_vs_4.dat", {}, 177, 13, 13),
        ("sick.arff", {}, 3772, 231, 29),
        ("hypothyroid.arff", {"positive": {"any": ["primary_hypothyroid", "secondary_hypothyroid"]}}, 3772, 97, 29),
        ("medical.arff", {"positive": "Class-0-593_70"}, 978, 103, 1449),
        ("enron.arff", {"target": "A.A8"}, 1702, 26, 1001),
        ("w1a", {}, 2477, 72, 0),
        ("a9a", {}, 32561, 7841, 0),
        ("heart_scale", {}, 270, 120, 0),
        ("oil-spill.csv", {}, 937, 41, 49),
        ("mammography.csv", {}, 11183, 260, 6),
        ("haberman.csv", {}, 306, 81, 3),
    ],
)
def test_public_sample_files(samples, name, keys, rows, positives, fields):
    dataset = load(samples / name, **keys)
    assert (dataset.x.shape[0], dataset.positive.sum(), len(dataset.fields)) == (rows, positives, fields)


def test_a_percentage_is_a_hundredth():
    assert load(write("d.csv", "rate,y\n45%,a\n50%,b\n-2.5 %,b\n")).x.toarray().ravel().tolist() == [0.45, 0.5, -0.025]


def test_the_group_column_reaches_the_data_set_and_is_no_feature():
    data = load(write("d.csv", "who,n,y\nb,1,p\na,2,q\nb,3,q\n"), group="who")
    assert (data.groups.tolist(), data.x.shape) == ([1, 0, 1], (3, 1))


def test_a_nul_character_is_named_as_the_cause():
    with pytest.raises(RebalanceError, match="It holds a NUL character"):
        load(write("d.csv", "a,y\nx\0z,0\nb,1\n"))
