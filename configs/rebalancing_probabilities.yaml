description: What re-balancing does to probabilities, after van den Goorbergh and others, 2022, and Carriero and others, 2024 (simulated data).
dataset: {name: logistic, rows: 1000, positive_share: [0.02, 0.1, 0.3], columns: 6, true_aroc: 0.75}
splits: {draws: 40, test_rows: 2000}
machine: [logistic, {name: forest, params: {trees: 50, leaf_rows: 5}}, boosting]
balancing: [none, undersample, oversample, smote]
metrics: [calibration_intercept, calibration_slope, brier]
plot:
  - {name: intercept, metric: calibration_intercept, x: positive_share, lines: balancing, panels: machine}
  - {name: brier, metric: brier, x: positive_share, lines: balancing, panels: machine}
  - {name: aroc, x: positive_share, lines: balancing, panels: machine}
table:
  - {name: main, metric: [aroc, brier, calibration_intercept], rows: machine, across: balancing, baseline: {mode: none}, marks: yes}
