description: Raskutti and Kowalczyk, Figure 5.
dataset:
  name: reuters
  task: [money-fx, trade, corn, {any: [dlr, money-supply, oilseed, sugar, coffee], name: 11th to 15th}]
machine: [hsvm1, hsvm2]
C: [10, 1000]   # the paper does not state C, and the result depends on it
solver: [exact, stock]
features: {drop_frequent: [0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2]}
balancing: {mode: weight, ratios: [1, 0]}
splits: {repeats: 20, train: 0.05}
plot:
  title: One class against two as the most frequent words are dropped
  x: drop_frequent
  lines: [balancing, solver]
  panels: [C, machine, task]
