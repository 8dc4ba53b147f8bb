description: Raskutti and Kowalczyk, Figure 3.
dataset: {name: ahr, task: either}
machine: [hsvm1, hsvm2]
C: 100
features: {select: [docfreq, chi2, mutinfo, infgain], fraction: [0.001, 0.01, 0.1, 0.5]}
balancing: {mode: mixture, ratios: [0, 0.01, 0.1, 0.5, 1, 5, 10, all]}
splits: {repeats: 20, train: 0.7}
plot:
  - {name: ahr_selection_hsvm1, title: "A. Feature selection", where: {machine: hsvm1}, panels: [select, fraction]}
  - {name: ahr_selection_hsvm2, title: "B. Feature selection", where: {machine: hsvm2}, panels: [select, fraction]}
