description: The label-noise variation of Raskutti and Kowalczyk's Figure 6 (simulated data).
dataset: {name: s1, noise_pos: [0, 0.2], noise_neg: [0.05, 0.1, 0.2, 0.4]}
machine: [hsvm1, hsvm2]
C: 1000
solver: [exact, stock]
balancing: {mode: mixture, ratios: [0, 0.01, 0.1, 0.5, 1, 5, 10, all]}
splits: {repeats: 20, train: 1/3}
plot: {title: S1 at several levels of label noise, lines: [machine, solver], panels: [noise_pos, noise_neg]}
