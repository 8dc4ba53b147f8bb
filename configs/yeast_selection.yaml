description: The question of Raskutti and Kowalczyk's Figure 3, on 37 real yeast screens.
dataset: yeast
machine: hsvm2
C: 100
features: {select: [docfreq, chi2, mutinfo, infgain], fraction: [0.0023, 0.02]}   # 18 features as in the paper, and 158
balancing: {mode: mixture, ratios: [0, 1, 10, all]}
splits: {repeats: 5, train: 0.7}
plot: {title: Feature selection on real yeast screens, mean_over: task, lines: [], panels: [fraction, select]}
