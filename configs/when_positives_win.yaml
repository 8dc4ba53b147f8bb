description: Where training on positives alone wins, on the first paper's generators (simulated data, 3% positives).
dataset:
  - {name: s1, noise_columns: [10, 100, 1000, 3000], rows: [900, 3000, 9000]}
  - {name: s2, noise_columns: [10, 100, 1000, 3000], rows: [900, 3000, 9000]}
splits: {repeats: 10, train: 1/3}
scores: yes
grids:
  - {label: positives alone, C: 1000, balancing: {mode: mixture, ratios: 0}}
  - {label: plain two-class, C: 1000}
  - {label: tuned and weighted, machine: logistic, balancing: cost, tune: {C: [0.1, 0.01, 1, 0.001]}}
plot:
  - name: against_plain
    title: Where positives alone win, with 9, 30 or 90 of them to train on
    x: noise_columns
    y: rows
    difference: [{label: positives alone}, {label: plain two-class}]
  - name: against_tuned
    title: Where positives alone win, with 9, 30 or 90 of them to train on
    x: noise_columns
    y: rows
    difference: [{label: positives alone}, {label: tuned and weighted}]
