import pytest
from helpers import blobs, run, write_table

from rebalance.learners import LEARNERS
from rebalance.sampling import SAMPLERS

KEYS = {"proportion": {"ratios": "0.5:1"}, "mixture": {"ratios": 2}, "weight": {"ratios": 0}, "bagging": {"members": 2}}


EVERY_MODE = [{"mode": name, **KEYS.get(name, {})} for name in SAMPLERS]


SVMS = [name for name, learner in LEARNERS.items() if learner.takes("kernel")]


@pytest.mark.parametrize("machine", SVMS)
def test_every_machine_ranks_clear_data_from_three_positives(machine):
    write_table("train.csv", *blobs(3, 60, shift=4))
    write_table("test.csv", *blobs(40, 40, shift=4, seed=1))
    runs = run(
        dataset="train.csv", splits={"test": "test.csv"}, machine=machine, balancing=["undersample", "smote"]
    ).runs
    assert (runs.status == "ok").all()
    assert runs.aroc.min() > 0.97
    assert runs.bcr.min() > 0.75
    assert (runs.note[runs["mode"] == "smote"] == "SMOTE lowered k to 2").all()


def test_every_machine_and_mode_is_at_chance_on_pure_noise():
    write_table("noise.csv", *blobs(150, 450, 10, shift=0))
    spec = {
        "machine": [
            *(name for name in LEARNERS if name not in ("forest", "blend")),
            {"name": "forest", "params": {"trees": 20}},
        ],
        "balancing": EVERY_MODE,
        "C": 100,
        "nu": 0.1,
        "kernel": {"name": "rbf", "gamma": 0.3},
    }
    summary = run(dataset="noise.csv", splits={"repeats": 3, "train": 0.5}, **spec).summary
    assert len(summary) == (len(LEARNERS) - 2) * len(SAMPLERS) + 1
    assert summary.aroc_mean.between(0.41, 0.59).all()


@pytest.mark.parametrize("machine", ["hsvm2", "bsvc"])
def test_that_noise_would_expose_resampling_before_the_split(machine):
    from imblearn.over_sampling import SMOTE

    write_table("leaky.csv", *SMOTE(random_state=0).fit_resample(*blobs(150, 450, 10, shift=0)))
    spec = {"machine": machine, "C": 100, "kernel": {"name": "rbf", "gamma": 0.3}}
    splits = {"repeats": 3, "train": 0.5, "copies": "apart"}
    assert run(dataset="leaky.csv", splits=splits, **spec).summary.aroc_mean[0] > 0.85


def test_all_six_machines_pass_91_percent_on_breast(real_data):
    machines = [name for name in SVMS if not name.startswith("hsvm")]
    splits = {"repeats": 10, "train": 0.5, "imbalance": 10}
    results = run(dataset="breast", scale="standard", machine=machines, balancing="undersample", splits=splits)
    assert results.summary.bcr_mean.min() > 0.91
    assert (results.runs.gamma_used > 0).all()
