description: Raskutti and Kowalczyk, Figure 6 (simulated data).
machine: [hsvm1, hsvm2]
C: 1000
solver: [exact, stock]
balancing: {mode: mixture, ratios: [0, 0.01, 0.1, 0.5, 1, 5, 10, all]}
splits: {repeats: 20, train: 1/3}
grids:
  - {dataset: [s1, s2, s3], kernel: linear}
  - {dataset: s3, kernel: {name: poly, degree: [2, 3, 4]}}
plot: {title: Mixture ratios on S1 to S3, lines: [machine, solver], panels: [dataset, kernel, degree], columns: 3}
