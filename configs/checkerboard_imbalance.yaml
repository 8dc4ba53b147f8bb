description: Li, Chan and Fang, Figure 2 (simulated data).
dataset: checkerboard
splits: {repeats: 10, imbalance: [1, 2, 4, 8, 16, 32]}
grids:
  - {machine: hkme-avg, balancing: undersample}
  - {machine: nusvc}
  - {machine: bsvc, balancing: [none, cost, oversample, undersample, smote]}
plot: {title: The ensemble and its six rivals, metric: bcr, x: imbalance, lines: method}
