description: Hits are better annotated, so their rows are longer. How much of each score on real yeast screens is left at like length?
dataset: yeast
splits: {repeats: 5, train: 0.7}
metrics: aroc_matched
grids:
  - machine: hsvm2
    C: 100
    balancing: [{mode: mixture, ratios: [0, 1, all]}, {mode: proportion, ratios: 1:0}]
  - {machine: row-length}
  - {machine: bsvc, kernel: {name: rbf, gamma: scale}, C: 1, balancing: [none, undersample]}
plot:
  - {title: Real yeast screens, x: method, mean_over: task}
  - {name: at_like_length, title: Real yeast screens at like row length, metric: aroc_matched, x: method, mean_over: task}
