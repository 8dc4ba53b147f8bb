description: Li, Chan and Fang, Figure 3 (simulated data). The paper does not state its imbalance.
dataset: checkerboard
machine: [nusvc, bsvc, hkme-avg]
balancing: undersample
splits: {repeats: 10, imbalance: 8}
diagnostics: boundary
