# The LLMGuard paper's experiments in docs/results.md, sized for one CPU core: each of five label
# splits has its own 30 outliers, and keeps the links that were rated, with no edge completion.
outliers: {limit: 30, completion: none}
datasets:
  cora-exposed: {source: cora, exposure_class: Reinforcement Learning}
detection:
  datasets: [cora]
  llms: [local]
  methods: [gnnsafe, llmguard]
  seeds: [0, 1, 2, 3, 4]
  experiments: [table1, table2, figure5, figure6, figure7]
experiments:
  table1: {datasets: [cora, cora-exposed]}
  table2: {without: []}
  figure6: {share: [0.003, 0.007, 0.017]}
  figure7: {categories_per_class: [], neighbours: [], eta: [3, 5]}
