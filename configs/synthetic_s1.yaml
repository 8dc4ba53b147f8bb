description: S1 (simulated), where fewer negatives give a better ranking.
dataset: {name: s1}
machine: hsvm2
C: 1000
balancing: {mode: mixture, ratios: [0, 0.1, 1, 5, 10, all]}
splits: {repeats: 20, train: 1/3}
