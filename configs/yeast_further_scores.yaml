description: The two further feature scores of Raskutti and Kowalczyk's section 6.2.1, on 37 real yeast screens.
dataset: yeast
machine: hsvm2
C: 100
features: {select: [idf-tf, discrimination], fraction: [0.0023, 0.02]}   # 18 features as in the paper, and 158
balancing: {mode: mixture, ratios: [0, 1, 10, all]}
splits: {repeats: 5, train: 0.7}
plot: {title: Two further feature scores on real yeast screens, mean_over: task, lines: select, panels: fraction}
