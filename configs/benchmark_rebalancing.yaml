description: Eight ways to re-balance a linear SVM against none, on imbalanced-learn's benchmark sets.
dataset: imblearn/*
scale: standard
machine: hsvm2
C: 1
balancing: [none, cost, undersample, oversample, smote, borderline-smote, adasyn, smote-enn, smote-tomek]
splits: {folds: 5}
metrics: [gmean, mcc, f1]
table: {rows: dataset, width: page}
