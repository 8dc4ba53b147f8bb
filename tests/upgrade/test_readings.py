"""Folders whose files a later release reads differently, and files that really have changed."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, blobs, cli, read_rows, study, write, write_table

from rebalance.data.user_file import UserFile


@pytest.fixture
def old():
    shutil.copytree(ROOT / "tests/fixtures/readings-1", ".", dirs_exist_ok=True)


def rerun(name, status=0):
    return cli("run", f"{name}.yaml", "--no-plot", "--jobs", 1, status=status).stderr


def test_a_folder_from_before_codes_were_categories_reports_fits_and_resumes(old):
    assert "Today the best inner score decides" in cli("report", "results/codes").stderr
    assert "chosen under the earlier reading" in cli("fit", "codes.yaml").stderr
    output = rerun("codes")
    assert "The reading of codes.csv was corrected" in output
    assert "kept no checksum" in output
    assert "computes 4 fits afresh" in output
    assert "corrected" not in rerun("codes")


def test_a_folder_of_format_1_is_computed_again_to_the_same_summary(old):
    before = read_rows("results/plain/summary.csv")
    assert "4 fits computed, 0 reused" in rerun("plain")
    assert [{column: row[column] for column in before[0]} for row in read_rows("results/plain/summary.csv")] == before


@pytest.mark.parametrize("edit", [lambda text: text.replace("\n0.", "\n1.", 1), lambda text: text + "0.5,04100,no\n"])
def test_an_edited_file_is_still_other_data_to_an_old_folder(old, edit):
    write("codes.csv", edit(Path("codes.csv").read_text()))
    assert "the data of codes.csv has changed" in rerun("plain", status=2)


def test_the_same_bytes_never_count_as_changed_and_other_bytes_or_keys_do(monkeypatch):
    write_table("d.csv", *blobs())
    spec = "dataset: {path: d.csv}\nsplits: {repeats: 2}"
    study(spec)
    assert "is read with other keys" in study(spec.replace("d.csv", "d.csv, ignore: x0"), status=2).stderr
    read = UserFile.dataset
    monkeypatch.setattr(UserFile, "dataset", lambda *both: replace(read(*both), x=read(*both).x[:, :3] * 2))
    os.utime("d.csv")
    assert "was corrected since the release that wrote these results. So this run computes 2" in study(spec).stderr
    write_table("d.csv", *blobs(seed=1))
    assert "has changed" in study(spec, status=2).stderr
