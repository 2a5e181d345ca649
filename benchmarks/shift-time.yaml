# Time shifts on arxiv_2023. docs/shift-results.md says where the data come from.

datasets:
  arxiv_2023: {nodes: data/arxiv_2023/nodes.csv, edges: data/arxiv_2023/edges.csv}

shift:
  datasets: [arxiv_2023]
  shifts: [covariate-time, concept-time]
  seeds: [0, 1, 2]
  # Chosen on the graph as it stood in 2021, with seed 100.
  gcn: {batch_norm: false, weight_decay: 0.0001, learning_rate: 0.03, epochs: 150}
  mlp: {weight_decay: 0.00005, learning_rate: 0.03}
  methods: [gcn-sbert, mlp-sbert, multiview-unadapted, multiview]
