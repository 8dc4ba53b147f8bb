description: Raskutti and Kowalczyk, Figure 2(a).
dataset: {name: reuters, task: [earn, grain, interest, corn]}
machine: hsvm2
C: 100
solver: [exact, stock]
balancing:
  mode: proportion
  ratios: [0:1, 0.2:1, 0.4:1, 0.6:1, 0.8:1, 1:1, 1:0.8, 1:0.6, 1:0.4, 1:0.2, 1:0]
splits: {repeats: 20, train: 0.5}
plot: {title: Sample balancing on four Reuters topics, lines: task, panels: solver}
