"""What a file says of its own columns is obeyed, or refused by name."""

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from claims import scores
from helpers import cli, load, write

from rebalance.core.errors import RebalanceError

HEAD = (
    "@relation r % note\n@attribute a numeric % in {cm}\n@attribute b {x,'y % z',10%} % c\n@attribute c string\n@data\n"
)
MULTI = "@attribute a real\n@attribute sea {0,1}\n@attribute sun {0,1}\n@data\n1,1,1\n2,0,0\n3,0,1\n"
KEEL = (
    "@relation r\n@attribute a real [0,9]\n@attribute leak real\n@attribute c {p,n}\n{}\n@data\n1,1,p\n2,0,n\n3,0,n\n"
)


def names(dataset):
    return [field.name for field in dataset.fields]


@pytest.mark.parametrize(
    "rows",
    [
        "1,x,p % it's first, really\n2,'y % z',n%second\n3,10%,n\n",
        '1,x,p,{1}\n2,"y \\u0025 z",n, {1.0} % c\n3 "10%" n\n',
        "{0 1,2 p} % first\n{0 2,1 'y % z',2 n}, {1}\n{0 3,1 10%,2 n}\n",
    ],
)
def test_arff_comments_quotes_and_unit_weights(rows):
    dataset = load(write("d.arff", HEAD + rows))
    assert dataset.fields[1].levels == ("10%", "x", "y % z")
    assert dataset.x.toarray().tolist() == [[1, 0, 1, 0], [2, 0, 0, 1], [3, 1, 0, 0]]
    assert dataset.positive.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "1,x,p,{5}\n", "line 6 has the instance weight {5}"),
        (HEAD + "{0 1,2 p}, {0.5}\n", "instance weight"),
        (HEAD.replace("numeric", "numeric {2}"), "attribute weight"),
        (HEAD.replace("numeric", "relational"), "relational attributes"),
        (KEEL.replace("{}", "@inputs b, a, leak"), "@inputs names b"),
        ("@relation 'r: -C 7'\n" + MULTI, "-C 7 may not fit"),
    ],
    ids=lambda own: own[-24:],
)
def test_what_cannot_be_honoured_is_refused_by_name(text, words):
    with pytest.raises(RebalanceError) as caught:
        load(write("d.arff", text))
    assert words in str(caught.value)


def test_declared_levels_and_strings_keep_their_meaning_in_training_and_after():
    head = "@attribute b {NA,Aa,AA}\n@attribute code string\n@attribute c {p,n}\n@data\n"
    assert [f.levels for f in load(write("d.arff", head + "NA,7,p\n?,8,n\nAa,7,n\nAA,8,n\n" * 6)).fields] == [
        ("", "AA", "Aa", "NA"),
        ("7", "8"),
    ]
    cli("fit", write("s.yaml", "dataset: d.arff"))
    assert scores(write("n.csv", "b,code\nNA,7\n,8\nAa,7\nAA,8\n")) == scores("d.arff")[:4]


@pytest.mark.parametrize("lists", ["@inputs a\n@outputs c", "@input A", "@outputs c % the class\n@inputs a"])
def test_keels_inputs_are_the_only_features(lists):
    assert names(load(write("d.dat", KEEL.replace("{}", lists)))) == ["a"]


@pytest.mark.parametrize("name", ["t.arff", "t-train.arff", "t_fold3.arff", "other.arff"])
def test_mulans_list_serves_every_file_of_its_set(name):
    write("a-longer-name.xml", '<labels><label name="cat"/></labels>')
    write("t.xml", '<labels xmlns="x"><label name="sea"/><label name="sun"/></labels>')
    assert names(load(write(name, MULTI), target="sea")) == ["a"]


@pytest.mark.parametrize("relation", ["'r: -C -2'", '"r: -split-number 2 -C -2"', "r:-C -2"])
def test_mekas_label_count_is_found_among_its_options(relation):
    dataset = load(write("d.arff", f"@relation {relation}\n{MULTI}"), positive="sea")
    assert names(dataset) == ["a"]
    assert ("-split-number 2 is not applied" in " ".join(dataset.warnings)) == ("split" in relation)


def test_libsvms_query_ids_can_be_the_group():
    write("d.svm", "1 qid:7 1:1 2:3 # c\n0 qid:7 1:2\n0 qid:9 2:2\n")
    dataset = load("d.svm", group="qid")
    assert (dataset.groups.tolist(), dataset.x.toarray().tolist()) == ([0, 0, 1], [[1, 3], [2, 0], [0, 2]])
    assert "`group: qid`" in " ".join(load("d.svm").warnings)


def test_pandas_metadata_marks_the_index_and_the_categories():
    frame = pd.DataFrame({"who": [7, 7, 9], "code": pd.Categorical([10, 20, 10]), "y": [1, 0, 0]})
    frame.set_index("who").to_parquet("d.parquet")
    dataset = load("d.parquet")
    assert ([(f.name, f.levels) for f in dataset.fields], dataset.task) == ([("code", ("10", "20"))], "1")
    assert load("d.parquet", group="who").groups.tolist() == [0, 0, 1]
    frame.set_index("who").rename_axis("__null_dask_index__").to_parquet("dask.parquet")
    assert names(load("dask.parquet")) == ["code"]


def test_parquets_own_types():
    far, single = pa.array([10**18, 0, 1], pa.timestamp("us")), pa.array([-999.9, 1, 2], pa.float32())
    pq.write_table(pa.table({"far": far, "list": [[1], [], [2]], "v": single, "y": [1, 0, 0]}), "d.parquet")
    dataset = load("d.parquet", ignore=["far", "list"], missing=-999.9)
    assert np.isnan(dataset.x.toarray().ravel()).tolist() == [True, False, False]
    with pytest.raises(RebalanceError, match="'list' holds lists"):
        load("d.parquet")


@pytest.mark.parametrize("by", ["site", "y"])
def test_a_partitioned_folder_is_one_table(by):
    frame = pd.DataFrame({"v": [1.0, 2, 3, 4], "site": ["a b", "a b", "c", "c"], "y": [0, 0, 0, 1]})
    frame.to_parquet("parts", partition_cols=by)
    dataset = load("parts")
    assert dataset.x.toarray().tolist() == [[1, 1, 0], [2, 1, 0], [3, 0, 1], [4, 0, 1]]
    assert dataset.positive.tolist() == [False, False, False, True]


def test_dasks_parts_keep_their_order_and_must_agree(tmp_path):
    (tmp_path / "out").mkdir()
    for part in range(12):
        pd.DataFrame({"v": [part], "y": [part > 8]}).to_parquet(f"out/part.{part}.parquet")
    assert load("out").x.toarray().ravel().tolist() == list(range(12))
    pd.DataFrame({"w": [1], "y": [True]}).to_parquet("out/part.12.parquet")
    with pytest.raises(RebalanceError, match=r"part.12.parquet has other columns"):
        load("out")


def test_a_formula_without_a_saved_value_is_named():
    book = openpyxl.Workbook()
    for row in [("a", "b", "y"), (1, "=A2*2", 1), (2, "=A3*2", 0), (3, 6, 0)]:
        book.active.append(row)
    book.save("d.xlsx")
    with pytest.raises(RebalanceError, match=r"row 2: .* column 'b' is a formula whose value was never saved"):
        load("d.xlsx")
    assert names(load("d.xlsx", ignore="b")) == ["a"]
