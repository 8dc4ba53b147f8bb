description: The AHR either task over the mixture ratios of Raskutti and Kowalczyk.
dataset: {name: ahr, task: either}
machine: [hsvm1, hsvm2]
C: [0.001, 0.01, 100]   # the paper's 10 and 1000 both look like 100
balancing: {mode: mixture, ratios: [0, 0.01, 0.1, 0.5, 1, 5, 10, all]}
splits: {repeats: 20, train: 0.7}
plot: {lines: C, panels: machine}
