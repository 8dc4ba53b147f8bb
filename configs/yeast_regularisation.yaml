description: The question of Raskutti and Kowalczyk's Figure 1, on 37 real yeast screens.
dataset: yeast
machine: [hsvm1, hsvm2]
C: [0.001, 0.1, 100, 10000]
balancing:
  - {mode: mixture, ratios: [0, 1, all]}
  - {mode: proportion, ratios: 1:0}
  - {mode: weight, ratios: [1, 0, -1]}
splits: {repeats: 5, train: 0.7}
plot:
  title: The regularisation constant on real yeast screens
  x: C
  lines: balancing
  mean_over: task
  columns: 2
  layout:
    - {title: "A. hsvm1, sample balancing", where: {machine: hsvm1, mode: [mixture, proportion]}}
    - {title: "B. hsvm2, sample balancing", where: {machine: hsvm2, mode: [mixture, proportion]}}
    - {title: "C. hsvm1, weight balancing", where: {machine: hsvm1, mode: weight}}
    - {title: "D. hsvm2, weight balancing", where: {machine: hsvm2, mode: weight}}
