"""LightGBM raises OSError on import where the OpenMP runtime is missing."""

import sys
from pathlib import Path

import pytest
from helpers import ROOT, blobs, cli, study, write, write_table

import rebalance

MODELS = ROOT / "tests/fixtures/models-2"
FIX = "brew install libomp"


@pytest.fixture(autouse=True)
def broken_lightgbm(isolated, monkeypatch):
    write("lightgbm.py", "raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.syspath_prepend(Path.cwd())
    write_table("d.csv", *blobs())


def test_a_sound_model_is_not_called_damaged():
    message = cli("predict", MODELS / "boosting.rbm", MODELS / "boosting-input.csv", status=2).stderr
    assert FIX in message and "damaged" not in message
    with pytest.raises(rebalance.RebalanceError, match=FIX):
        rebalance.load_model(MODELS / "boosting.rbm")


@pytest.mark.parametrize("command", ["run s.yaml", "check s.yaml", "fit s.yaml", "advise d.csv --target y"])
def test_a_study_stops_before_any_fit(command):
    write("s.yaml", "dataset: d.csv\nmachine: boosting")
    assert FIX in cli(*command.split(), status=2).stderr
    assert not list(Path().rglob("fits.sqlite"))


def test_other_machines_work_without_it():
    study("dataset: d.csv\nsplits: {repeats: 1}")
    cli("predict", MODELS / "linear.rbm", MODELS / "linear-input.csv")
