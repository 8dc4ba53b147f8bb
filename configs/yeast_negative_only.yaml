description: The question of Raskutti and Kowalczyk's Figure 7, on 37 real yeast screens.
dataset: yeast
machine: hsvm2
C: 5000
balancing: {mode: weight, ratios: [0, 1]}
splits: {repeats: 1, train: 0.7}   # the diagnostic describes the first split
diagnostics: negative_only
plot: {x: balancing, mean_over: task}
