description: One class or two, on imbalanced-learn's benchmark sets, as the training positives are thinned down to two.
dataset: imblearn/*
scale: standard
splits: {repeats: 2, train: 0.7, train_positives: [2, 4, 8, 16, all]}
most_negatives: 500
# Two positives are too few to tune on, so every parameter is fixed.
C: 1
nu: 0.5
grids:
  - {label: logistic on both, machine: logistic, balancing: cost}
  - {label: hsvm2 on both, machine: hsvm2, balancing: cost}
  - {label: bsvc on both, machine: bsvc, kernel: {name: rbf, gamma: scale}, balancing: cost}
  - {label: hsvm1 on positives, machine: hsvm1, balancing: {mode: proportion, ratios: 0:1}}
  - {label: hsvm2 on positives, machine: hsvm2, balancing: {mode: proportion, ratios: 0:1}}
  - {label: nusvc on positives, machine: {name: nusvc, trains_on: positives}, kernel: {name: rbf, gamma: scale}}
  - label: isolation on positives
    machine: {class: sklearn.ensemble.IsolationForest, trains_on: positives, params: {n_estimators: 50}}
  - {label: LOF on positives, machine: {class: sklearn.neighbors.LocalOutlierFactor, trains_on: positives}}
  - {label: hsvm1 on negatives, machine: hsvm1, balancing: {mode: proportion, ratios: 1:0}}
  - {label: hsvm2 on negatives, machine: hsvm2, balancing: {mode: proportion, ratios: 1:0}}
  - {label: nusvc on negatives, machine: {name: nusvc, trains_on: negatives}, kernel: {name: rbf, gamma: scale}}
  - label: isolation on negatives
    machine: {class: sklearn.ensemble.IsolationForest, trains_on: negatives, params: {n_estimators: 50}}
  - {label: LOF on negatives, machine: {class: sklearn.neighbors.LocalOutlierFactor, trains_on: negatives}}
plot:
  title: One class or two, on imbalanced-learn's benchmark sets
  x: train_positives
  lines: machine
  mean_over: dataset
  layout:
    - {title: Both classes, where: {mode: cost}}
    - title: Positives alone
      where: {label: [hsvm1 on positives, hsvm2 on positives, nusvc on positives, isolation on positives, LOF on positives]}
    - title: Negatives alone
      where: {label: [hsvm1 on negatives, hsvm2 on negatives, nusvc on negatives, isolation on negatives, LOF on negatives]}
