description: Tests Raskutti and Kowalczyk's remark that C hardly matters on the synthetic sets (simulated data).
dataset: [s1, s2, s3]
machine: hsvm2
C: [0.01, 0.1, 1, 10, 100, 1000]
solver: [exact, stock]
balancing: {mode: mixture, ratios: [0, 1, all]}
splits: {repeats: 20, train: 1/3}
plot: {title: The regularisation constant on S1 to S3, x: C, lines: balancing, panels: [solver, dataset]}
