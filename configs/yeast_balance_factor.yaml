description: The question of Raskutti and Kowalczyk's Figure 4, on 37 real yeast screens.
dataset: yeast
machine: hsvm2
C: 10
balancing: {mode: weight, ratios: [-1, -0.5, 0, 0.5, 0.9, 0.99, 1]}
splits: {repeats: 5, train: 0.7}
plot: {title: Weight balancing on real yeast screens, mean_over: task}
