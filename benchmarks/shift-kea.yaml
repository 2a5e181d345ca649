# KEA on Cora. It asks about every node, so one core can afford only a tiny model and short replies.

llms:
  tiny: {provider: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct, concurrency: 64}

shift:
  datasets: [cora]
  shifts: [concept-degree, covariate-degree]
  seeds: [0, 1, 2]
  llms: [tiny]
  questions: {words: 20, reply_words: 10, terms: 1}
  text_encoder: sbert
  methods: [gcn-kea-i, gcn-kea-s+ta]
