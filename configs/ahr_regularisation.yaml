description: Raskutti and Kowalczyk, Figure 1.
dataset: {name: ahr, task: either}
machine: [hsvm1, hsvm2]
C: [0.01, 0.1, 1, 10, 100, 1000, 10000]
balancing:
  - {mode: mixture, ratios: [0, 1, all]}
  - {mode: proportion, ratios: 1:0}
  - {mode: weight, ratios: [1, 0, -1]}
splits: {repeats: 20, train: 0.7}
plot:
  title: The regularisation constant under four modes
  x: C
  lines: balancing
  columns: 2
  layout:
    - title: "A. hsvm1, sample balancing"
      where: {machine: hsvm1, mode: [mixture, proportion]}
    - title: "B. hsvm2, sample balancing"
      where: {machine: hsvm2, mode: [mixture, proportion]}
    - title: "C. hsvm1, weight balancing"
      where: {machine: hsvm1, balancing: [weight 1, weight 0, weight -1, mixture all]}
    - title: "D. hsvm2, weight balancing"
      where: {machine: hsvm2, balancing: [weight 1, weight 0, weight -1, mixture all]}
