# Table 1 of docs/results.md: the published detectors, with the local LLM for LLMGuard.
datasets:
  cora-baselines: {source: cora, known: [Probabilistic Methods, Case Based, Rule Learning]}
  cora-exposed: {source: cora, exposure_class: Reinforcement Learning}
  citeseer-exposed: {source: citeseer, exposure_class: Databases}
detection:
  datasets: [cora, citeseer, cora-baselines, cora-exposed, citeseer-exposed]
  llms: [local]
  methods: [msp, energy, gnnsafe, llmguard]
  seeds: [0, 1, 2, 3, 4]
  # One label split, so that outliers are written once a data set.
  split_seed: 0
  experiments: [table1]
