description: What re-balancing does to probabilities, after van den Goorbergh and others, 2022 (simulated data).
dataset: {name: logistic, rows: 40000, positive_share: [0.01, 0.1, 0.3], columns: 6, aroc: 0.75}
machine: logistic
balancing: [none, undersample, oversample, smote]
splits: {repeats: 20, train: 0.5, train_rows: [1000, 4000, 16000]}
metrics: [calibration_intercept, calibration_slope, brier]
plot:
  - {name: intercept, metric: calibration_intercept, x: train_rows, lines: balancing, panels: positive_share}
  - {name: aroc, x: train_rows, lines: balancing, panels: positive_share}
