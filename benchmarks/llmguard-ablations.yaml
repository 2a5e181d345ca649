# The ablations and figures of docs/results.md, sized for two CPU cores.
outliers: {limit: 30}
detection:
  datasets: [example]
  llms: [local]
  methods: [gnnsafe, llmguard]
  seeds: [0, 1, 2]
  split_seed: 0
  experiments: [table2, table3, figure5, figure6, figure7, figure8]
experiments:
  figure6: {share: [0.01, 0.05, 0.1], limit: 100}
  figure7: {categories_per_class: [1, 3, 5], neighbours: [1, 5, 9], eta: [2, 3, 4, 5]}
