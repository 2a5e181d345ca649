# The LLM predictors with SmolLM2-1.7B, on the same nodes as shift-small-models.yaml.

shift:
  datasets: [example]
  graph_sample: 300
  test_sample: 20
  shifts: [concept-degree]
  seeds: [0, 1, 2]
  llms: [local-large]
  questions: {words: 40, reply_words: 24, neighbours: 4, neighbour_words: 15}
  methods: [zero-shot, few-shot, zero-shot-2hop, few-shot-2hop]
