# The time shifts of docs/shift.md, which says where the graph comes from.

datasets:
  arxiv_2023: {nodes: data/arxiv_2023/nodes.csv, edges: data/arxiv_2023/edges.csv}

shift:
  datasets: [arxiv_2023]
  shifts: [concept-time, covariate-time]
  seeds: [0, 1, 2]
  methods: [gcn-sbert, multiview]
