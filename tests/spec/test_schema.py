import json

import jsonschema
import pytest
import yaml
from helpers import ROOT, cli, write

from rebalance.core.errors import RebalanceError
from rebalance.spec.dataset_section import PARAMETERS, DatasetSection
from rebalance.spec.load import load_spec, validate
from rebalance.spec.plot_section import AXES
from rebalance.spec.shipped import TEMPLATE, shipped_specs
from rebalance.study.plan.grid import expand

ALL_SPECS = [*shipped_specs().values(), TEMPLATE]


def settings(text):
    return expand(load_spec(write("study.yaml", text)))


def test_values_mean_what_a_person_meant():
    found = settings(
        "dataset: {path: d.csv, positive: [yes, no, 010]}\nC: [1e3, 1e-3]\nsplits: {train: 70%, imbalance: 1:10}\n"
        "balancing: {mode: proportion, ratios: [1:0, 0:1, 1:1, 0.2 : 1]}"
    )
    assert {s.source.task.name for s in found} == {"yes", "no", "010"}
    assert {s.method.learner.values.get("C") for s in found} == {1000, 0.001}
    assert [s.method.sampler.numbers for s in found[:4]] == [(1, 0), (0, 1), (1, 1), (0.2, 1)]
    assert (found[0].splitter.train, found[0].imbalance) == (0.7, 10)


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    text = "dataset: s1\t\nmachine:\n  - hsvm1\n  - HSVM2\n"
    assert settings("\ufeff" + text.replace("\n", "\r\n").replace(": ", ":\u00a0")) == settings(text)


def test_grids_unite_and_ignored_axes_collapse():
    found = settings(
        "dataset: s3\nC: [1, 10, 1e1]\nbalancing: [cost, smote]\n"
        "grids:\n- machine: [nusvc, bsvc]\n- {machine: bsvc, C: [10, 99]}"
    )
    assert [s.method.learner.name for s in found] == ["nusvc"] + ["bsvc"] * 6
    assert (found[0].method.learner.values.get("C"), found[0].method.learner.nu, found[1].method.learner.gamma) == (
        None,
        "auto",
        "auto",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: s1\nmachnie: hsvm2", "line 2: unknown key 'machnie'. Did you mean 'machine'?"),
        (
            "dataset: s1\nsplits:\n  seed: 1\n  repeat: 3",
            "line 4: splits: unknown key 'repeat'. Did you mean 'repeats'?",
        ),
        ("dataset: s1\ngamma: 1", "under `kernel`"),
        ("dataset: s1\nC: 1\nC: 2", "line 3: the key 'C' is repeated from line 2"),
        ("dataset: s1\nmachine:\n- hsvm1\n- hsvm3", "line 4: machine: 'hsvm3' is not known. Did you mean"),
        ("dataset: s1\nbalancing: {mode: proportion, ratios: [1:10]}", "'1:10' is out of range"),
        ("dataset: s1\nbalancing: {mode: proportion, ratios: [0:0]}", "'0:0' leaves no rows"),
        ("dataset: s1\nbalancing: {mode: mixture, ratios: -1}", "out of range"),
        ("dataset: s1\nbalancing: {mode: mixture, ratios: nan}", "out of range"),
        ("dataset: s1\nbalancing: {mode: weight, ratios: 1.5}", "from -1 to 1"),
        ("dataset: s1\nbalancing: mixture", "needs ratios"),
        ("dataset: s1\nbalancing: {mode: smote, ratios: 1}", "takes no ratios"),
        ("dataset: s1\nC: 0", "line 2: C: expected a number"),
        ("dataset: s1\nC: .nan", "expected a number"),
        ("dataset: s1\nbalancing: {mode: cost, k: 3}", "cost has no parameter 'k'"),
        ("dataset: s1\nbalancing: {mode: smote, k: 2.5}", "balancing.k: expected a whole number"),
        ("dataset: s1\nbalancing: {mode: smote, steps: [cost]}", "exactly one of"),
        ("dataset: s1\nbalancing: {steps: [cost], amount: 1}", "`amount` does not go with `steps`"),
        ("dataset: s1\nmachine: {name: forest, params: {tree: 5}}", "Did you mean 'trees'?"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVCC}", "line 2: machine: sklearn.svm has no 'SVCC'"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVR}", "SVR is not a classifier"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVC, params: {c: 1}}", "Did you mean 'C'?"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVC, params: {C: [1, -1]}}", "SVC refuses its `params`"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVC, params: {C: []}}", "is empty"),
        ("dataset: s1\nmachine: {class: sklearn.svm.SVC, name: bsvc}", "Give another `name`"),
        ("dataset: s1\nmachine: imblearn.over_sampling.SMOTE", "Put it under `balancing`"),
        ("dataset: s1\nbalancing: {class: sklearn.svm.SVC}", "is not a sampler"),
        ("dataset: s1\nmetrics: [gmaen]", "line 2: metrics: 'gmaen' is not known. Did you mean 'gmean'?"),
        ("dataset: s1\nnested: precision@0.5", "a share or a count"),
        ("dataset: s1\ntune: {fold: 3}", "`fold`, which no machine or balancing of the study can tune"),
        ("dataset: s1\nC: 1\ntune: {C: [1, 2]}", "every setting has a value for it"),
        ("dataset: s1\ntune: {C: [1, -2]}", "expected a number"),
        ("dataset: s1\ntune: {C: auto}", "`auto` is not one"),
        ("dataset: s1\nC: []", "the list is empty"),
        ("dataset: s1\nC:", "'C' has no value"),
        ("dataset: s1\nmachine: nusvc\nnu: 1", "line 3: nu"),
        ("dataset: s1\nsplits: {train: 70}", "splits.train: '70' should be less than 1"),
        ("dataset: s1\nsplits: {test: a.csv, repeats: 5}", "one split"),
        ("dataset: s1\nname: ../up", "cannot name a file"),
        ("dataset: {name: s1, target: y}", "`target` does not apply to s1"),
        ("dataset: reuter", "Did you mean 'reuters'?"),
        ("machine: hsvm1", "`dataset` is missing"),
        ("dataset: s1\n\tC: 1", "not tabs"),
        ("dataset: [s1", "not valid YAML"),
        ("- s1", "is not a spec"),
        ("# nothing", "is empty"),
        ("dataset: !!python/object/apply:os.getcwd []", "has no meaning"),
        ("dataset: &a [*a]", "nests deeper"),
        ("dataset: " + "[" * 5000, "nests deeper"),
        ("#" * 300_000, "limit of 256 KiB"),
        (
            "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 10)),
            "limit of 100,000",
        ),
        (
            f"dataset: s1\nC: {list(range(1, 999))}\nbalancing: {{mode: mixture, ratios: {list(range(999))}}}",
            "past the limit",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_faults_are_named(text, message):
    with pytest.raises(RebalanceError) as caught:
        settings(text)
    assert message in str(caught.value)


@pytest.mark.parametrize("path", ALL_SPECS, ids=lambda path: path.stem)
def test_shipped_specs_pass_the_json_schema_and_survive_resolving(path):
    text = path.read_text().replace("1:0,", "'1:0',")
    jsonschema.validate(yaml.safe_load(text), json.loads(cli("schema").stdout))
    loaded = load_spec(path)
    assert set(expand(load_spec(validate(loaded.spec.resolved()).resolved()))) == set(expand(loaded))


def test_the_json_schema_rejects_what_the_program_rejects():
    schema = jsonschema.Draft202012Validator(json.loads(cli("schema").stdout))
    assert not any(schema.is_valid({"dataset": "s1", **bad}) for bad in ({"machine": "svm"}, {"Cs": 1}, {"C": -1}))


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/spec.schema.json").read_text()) == json.loads(cli("schema").stdout)


def test_every_generator_parameter_is_a_key_and_an_axis():
    assert set(PARAMETERS) <= set(DatasetSection.model_fields) & set(AXES)
