description: The question of Raskutti and Kowalczyk's Figure 2(b), on 37 real yeast screens.
dataset: yeast
machine: hsvm2
C: [0.001, 100]
balancing:
  mode: proportion
  ratios: [0:1, 0.02:1, 0.2:1, 0.6:1, 1:1, 1:0.6, 1:0.2, 1:0]
splits: {repeats: 5, train: 0.7}
plot: {title: From positives alone to negatives alone on real yeast screens, mean_over: task, lines: C}
