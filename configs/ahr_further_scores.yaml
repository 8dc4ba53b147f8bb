description: The two feature scores that Raskutti and Kowalczyk mention in section 6.2.1, but do not plot.
dataset: {name: ahr, task: either}
machine: hsvm2
C: 100
features: {select: [idf-tf, discrimination], fraction: [0.001, 0.01]}   # 18 and 183 features
balancing: {mode: mixture, ratios: [0, 1, 10, all]}
splits: {repeats: 20, train: 0.7}
plot: {title: Two further feature scores, lines: select, panels: fraction}
