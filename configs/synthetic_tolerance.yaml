description: AROC as the stock solver's tolerance falls, beside the optimum (simulated data).
C: 1000
solver: [exact, stock]
tolerance: [1, 0.1, 0.01, 0.001, 0.0001, 0.00001]
balancing: {mode: mixture, ratios: [0, 1, 5, all]}
splits: {repeats: 20, train: 1/3}
grids:
  - {dataset: [s1, s3], machine: hsvm1, kernel: linear}
  - {dataset: s3, machine: hsvm2, kernel: linear}
  # Degree 1 is the linear problem again, but libsvm solves it. With all negatives it is too slow.
  - {dataset: s3, machine: hsvm1, kernel: {name: poly, degree: 1}, balancing: {mode: mixture, ratios: [0, 1, 5]}}
plot:
  title: From an early stop to the optimum
  x: tolerance
  lines: balancing
  columns: 2
  layout:
    - {title: "A. S1, hsvm1 by liblinear", where: {dataset: s1}}
    - {title: "B. S3, hsvm2 by liblinear", where: {machine: hsvm2}}
    - {title: "C. S3, hsvm1 by liblinear", where: {dataset: s3, machine: hsvm1, kernel: linear}}
    - {title: "D. S3, hsvm1 by libsvm", where: {kernel: poly}}
