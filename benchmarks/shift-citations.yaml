# multiview against a GCN on the same embeddings, under every shift of two citation graphs.

shift:
  datasets: [cora, citeseer]
  shifts: [concept-degree, concept-word, covariate-degree, covariate-word]
  seeds: [0, 1, 2]
  methods: [gcn-sbert, multiview-unadapted, multiview]
