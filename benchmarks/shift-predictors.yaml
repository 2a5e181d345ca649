# Prompted predictors on Cora, with a model and prompts that one core can afford.

shift:
  datasets: [cora]
  shifts: [concept-degree]
  seeds: [0]
  test_sample: [0, 200]
  llms: [local-large]
  questions: {words: 20, reply_words: 16, neighbours: 4, neighbour_words: 9}
  methods: [zero-shot, few-shot, zero-shot-2hop, few-shot-2hop]
