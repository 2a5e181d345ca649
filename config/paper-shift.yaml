# The OOD-TAG paper's methods, each on all five of its graphs. It needs OPENAI_API_KEY, and a GPU
# that can tune a 7B model. A dry run needs neither: snakemake -n --configfile config/paper-shift.yaml

llms:
  # The paper used gpt-3.5-turbo-0613, which has been retired.
  gpt: {provider: openai, model: gpt-6-luna}

# At this many dollars the run stops, with every reply kept. The whole grid costs far more: the
# paper itself ran TAPE, KEA and InstructGLM on cora and pubmed only, and no predictor on arxiv.
budget_usd: 5

shift:
  datasets: [cora, pubmed, citeseer, wikics, arxiv]
  llms: [gpt]
  # Only arxiv has years. A split that a graph does not have is reported as such.
  shifts:
    - concept-degree
    - concept-word
    - concept-time
    - covariate-degree
    - covariate-word
    - covariate-time
  seeds: [0, 1, 2]
  methods:
    - gcn-tfidf
    - gcn-word2vec
    - gcn-deberta
    - gcn-llama
    - gcn-sbert
    - gcn-e5
    - gcn-ada
    - mlp-tfidf
    - mlp-word2vec
    - mlp-deberta
    - mlp-llama
    - mlp-sbert
    - mlp-e5
    - mlp-ada
    - gcn-tape-ta
    - gcn-tape-p
    - gcn-tape-e
    - gcn-tape-ta+e
    - gcn-tape-ta+p+e
    - gcn-kea-i
    - gcn-kea-s
    - gcn-kea-i+ta
    - gcn-kea-s+ta
    - mlp-tape-ta
    - mlp-tape-p
    - mlp-tape-e
    - mlp-tape-ta+e
    - mlp-tape-ta+p+e
    - mlp-kea-i
    - mlp-kea-s
    - mlp-kea-i+ta
    - mlp-kea-s+ta
    - pseudo-label
    - llmgnn
    - llmttt
    - zero-shot
    - few-shot
    - zero-shot-2hop
    - few-shot-2hop
    - instructglm
    - multiview
  study: {datasets: [cora, pubmed]}
