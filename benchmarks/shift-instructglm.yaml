# InstructGLM on Cora, with a stand-in and prompts that one core can afford.

shift:
  datasets: [cora]
  shifts: [concept-degree]
  seeds: [0]
  test_sample: [0, 200]
  instructglm:
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    epochs: 1
    prompts: 1
    link_share: 0.1
    max_tokens: 96
    words: 12
    learning_rate: 0.002
    batch_size: 8
    accumulation: 1
  methods: [instructglm]
