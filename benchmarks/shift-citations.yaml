# The Cora and CiteSeer tables of docs/shift-results.md, which says where the two answer files come from.

shift:
  datasets: [cora, citeseer]
  shifts: [concept-degree, concept-word, covariate-degree, covariate-word]
  seeds: [0, 1, 2]
  llms: [gpt]
  answers:
    gpt:
      cora:
        file: data/cora/answers_gpt-3.5.jsonl
        price: {input: 1.5, output: 2}
      citeseer:
        file: data/citeseer/answers_gpt-4o.jsonl
        aliases:
          AI: Artificial Intelligence
          DB: Databases
          HCI: Human-Computer Interaction
          IR: Information Retrieval
          ML: Machine Learning
  # A stand-in for e5-large-v2.
  text_encoder: sbert
  methods:
    - gcn-tfidf
    - gcn-word2vec
    - gcn-sbert
    - mlp-tfidf
    - mlp-word2vec
    - mlp-sbert
    - gcn-tape-ta
    - gcn-tape-p
    - gcn-tape-e
    - gcn-tape-ta+e
    - gcn-tape-ta+p+e
    - mlp-tape-ta
    - mlp-tape-p
    - mlp-tape-e
    - mlp-tape-ta+e
    - mlp-tape-ta+p+e
    - pseudo-label
    - llmgnn
    - llmttt
    - zero-shot
    - multiview-unadapted
    - multiview
  study: {datasets: [cora]}
