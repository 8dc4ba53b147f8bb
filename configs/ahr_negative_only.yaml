description: Raskutti and Kowalczyk, Figure 7.
dataset: {name: ahr, task: either}
machine: hsvm2
C: 5000
balancing: {mode: weight, ratios: [0, 1]}
splits: {repeats: 20, train: 0.7}
diagnostics: negative_only
