description: Hits are better annotated, so their rows are longer. Does that explain the one-class ends on real yeast screens?
dataset: yeast
splits: {repeats: 5, train: 0.7}
grids:
  - machine: hsvm2
    C: 100
    scale: [none, unit]
    balancing: [{mode: mixture, ratios: [0, 1, all]}, {mode: proportion, ratios: 1:0}]
  - {machine: row-length}
  - {machine: bsvc, kernel: {name: rbf, gamma: scale}, C: 1, scale: [none, unit], balancing: [none, undersample]}
plot: {title: Row length on real yeast screens, x: method, lines: scale, mean_over: task}
