description: Raskutti and Kowalczyk, Figure 4.
dataset: {name: ahr, task: [change, control, either]}
machine: hsvm2
C: 10
balancing:
  mode: weight
  ratios: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 0.999, 1]
splits: {repeats: 20, train: 0.7}
plot: {title: Weight balancing on the three AHR tasks, panels: task, zoom: [0.75, 1]}
