# InstructGLM with a small stand-in, on the same part of the example as shift-small-models.yaml.

shift:
  datasets: [example]
  graph_sample: 300
  test_sample: 20
  shifts: [concept-degree]
  seeds: [0, 1, 2]
  instructglm:
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    prompts: 1
    max_tokens: 128
    words: 20
    learning_rate: 0.002
    accumulation: 1
  methods: [instructglm]
