# A rebalance study. It runs as it stands, on simulated data; point `dataset` at your own file.
# A list is a grid axis. `rebalance check` counts the fits, and `rebalance run` does them.

dataset: {name: s1}
# dataset:
#   path: loans.csv        # relative to this file: CSV, TSV, Excel, Parquet, ARFF, KEEL, LIBSVM or .npz;
#                          # a folder or a glob gives a data set per file
#   target: defaulted      # default: the last column
#   positive: yes          # default: the rarer of two labels
#   ignore: [notes]        # ids are left out by themselves
#   group: customer        # keeps one customer's rows on one side of every split

# scale: standard          # the default for your own table; or none, maxabs or quantile

machine: [hsvm2]           # also hsvm1, bsvc, nusvc, hkme-avg, hkme-det, hkme-ldc, hkme-qdc,
                           # logistic, forest, boosting, or {class: sklearn.svm.SVC, params: {C: [1, 10]}}
# kernel: {name: rbf, gamma: 0.5}      # or linear, or {name: poly, degree: [2, 3]}
C: [1, 100]                # or auto, which tunes it

balancing:
  - {mode: mixture, ratios: [0, 0.1, 1, 10, all]}        # negatives per positive; 0 is positives only
  # - {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]} # share of negatives : share of positives
  # - {mode: weight, ratios: [-1, 0, 1]}                 # from negatives only to positives only
  # - {mode: [none, cost, undersample, oversample, smote, adasyn]}

# features: {select: [chi2, infgain], fraction: [0.01, 0.1]}

# metrics: [gmean, mcc, precision@5%]                    # besides aroc, ap and bcr

splits: {repeats: 20, train: 0.7, seed: 0}               # or {folds: 5}, {time: opened} or {test: holdout.csv}
