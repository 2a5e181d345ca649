# The methods that need a large model or many LLM calls, with small stand-ins on part of the example.

llms:
  smollm: {provider: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct}

shift:
  datasets: [example]
  graph_sample: 300
  test_sample: 20
  shifts: [concept-degree]
  seeds: [0, 1, 2]
  llms: [smollm]
  encoders:
    deberta: {model: distilbert/distilbert-base-uncased}
    llama: {model: HuggingFaceTB/SmolLM2-135M-Instruct}
    e5: {model: intfloat/e5-small-v2, prefix: "query: "}
  questions: {words: 40, reply_words: 24, terms: 2, neighbours: 4, neighbour_words: 15}
  methods:
    - gcn-deberta
    - gcn-llama
    - gcn-sbert
    - gcn-e5
    - mlp-deberta
    - mlp-llama
    - mlp-sbert
    - mlp-e5
    - gcn-kea-i
    - gcn-kea-s
    - gcn-kea-i+ta
    - gcn-kea-s+ta
    - mlp-kea-i
    - mlp-kea-s
    - mlp-kea-i+ta
    - mlp-kea-s+ta
    - zero-shot
    - few-shot
    - zero-shot-2hop
    - few-shot-2hop
    - multiview
