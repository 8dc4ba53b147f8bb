description: Li, Chan and Fang, Table 1 A and B.
scale: standard
grids:
  - &breast
    dataset: breast
    splits: {repeats: 10, train: 0.5, imbalance: [10, 30, 50]}
    machine: [nusvc, bsvc]
    balancing: [none, cost, oversample, undersample, smote]
  - {<<: *breast, machine: [hkme-avg, hkme-det, hkme-ldc, hkme-qdc], balancing: undersample}
  - &blood
    <<: *breast
    dataset: blood
    splits: {repeats: 10, train: 0.5, imbalance: [5, 10, 20]}
  - {<<: *blood, machine: [hkme-avg, hkme-det, hkme-ldc, hkme-qdc], balancing: undersample}
table: {metric: bcr, across: imbalance}
plot: {title: Breast and Blood, metric: bcr, x: method, lines: imbalance, panels: dataset, columns: 1}
