from helpers import cli, read_rows, write

SPEC = "dataset: {path: d.csv, ignore: ref, text: note}\nscale: standard\nC: 1\n"


def test_fit_needs_a_choice_and_keeps_existing_files(frame):
    write("s.yaml", SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}")
    assert "--setting mode=cost" in cli("fit", "s.yaml", status=2).stderr
    cli("run", "s.yaml", "--no-plot", "-j", 1)
    assert "highest mean AROC" in cli("fit", "s.yaml").stdout
    assert "overwrite the input" in cli("fit", "s.yaml", "--out", "d.csv", "--overwrite", status=2).stderr
    assert "overwrite the input" in cli("predict", "model.rbm", "d.csv", "--out", "d.csv", status=2).stderr


def test_fit_never_recommends_a_setting_that_was_not_run(frame):
    spec = SPEC + "nested: aroc\nbalancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    write("s.yaml", spec + "features: {select: chi2, fraction: [1, 0.3]}")
    assert "run the study again" in cli("fit", "s.yaml", status=2).stderr


def test_fit_chooses_among_the_tried_settings_of_a_spec_that_gained_an_axis(frame):
    spec = SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    best = max(read_rows("results/s/summary.csv"), key=lambda row: float(row["aroc_mean"]))
    output = cli("fit", write("s.yaml", spec + "features: [{}, {select: chi2, fraction: 0.3}]")).stdout
    assert "highest mean AROC of 2 settings" in output
    assert ("cost" in output, "chi2" in output) == (best["mode"] == "cost", False)
