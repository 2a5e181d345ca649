# The encoders, TAPE and the annotators on Cora. docs/shift-results.md says where the answers come from.

shift:
  datasets: [cora]
  shifts: [concept-degree, covariate-degree]
  seeds: [0, 1, 2]
  llms: [gpt]
  answers:
    gpt:
      cora: {file: data/cora/answers_gpt-3.5.jsonl, price: {input: 1.5, output: 2}}
  # Stand-ins that one core can afford.
  encoders:
    deberta: {model: distilbert/distilbert-base-uncased, max_tokens: 64}
    llama: {model: HuggingFaceTB/SmolLM2-135M-Instruct, max_tokens: 48}
    e5: {model: intfloat/e5-small-v2, prefix: "query: ", max_tokens: 64}
    ada: {model: sentence-transformers/all-MiniLM-L12-v2, max_tokens: 64}
  text_encoder: sbert
  methods:
    - gcn-tfidf
    - gcn-word2vec
    - gcn-deberta
    - gcn-llama
    - gcn-sbert
    - gcn-e5
    - gcn-ada
    - gcn-tape-ta+e
    - llmgnn
    - llmttt
    - zero-shot
    - multiview
