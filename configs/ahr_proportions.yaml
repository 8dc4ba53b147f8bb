description: Raskutti and Kowalczyk, Figure 2(b).
dataset: {name: ahr, task: [change, control, either]}
machine: hsvm2
C: 100
balancing:
  mode: proportion
  ratios: [0:1, 0.2:1, 0.4:1, 0.6:1, 0.8:1, 1:1, 1:0.8, 1:0.6, 1:0.4, 1:0.2, 1:0]
splits: {repeats: 20, train: 0.7}
plot: {title: Sample balancing on the three AHR tasks, lines: task}
