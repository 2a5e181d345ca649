# The LLMGuard paper's set-up. It needs OPENAI_API_KEY, and a GPU that can tune a 7B model.
# See what it would ask for first: straynode plan --configfile config/paper-detection.yaml

# `cora`, `arxiv`, `products` and `wikics` are built in, with the known classes that the paper
# states. Those leave no class for the ++ methods to train on, so each has a second entry in which
# the first held-out class is given up for that.
datasets:
  cora-exposed: {source: cora, exposure_class: Reinforcement Learning}
  arxiv-exposed: {source: arxiv, exposure_class: Multiagent Systems}
  products-exposed: {source: products, exposure_class: "Clothing, Shoes & Jewelry"}
  wikics-exposed: {source: wikics, exposure_class: Computer Security}
  # The paper's Cora baselines match the figures published for these two splits: GRASP's, and
  # GNNSAFE's, which exposes the largest class.
  cora-baselines:
    source: cora
    known: [Probabilistic Methods, Case Based, Rule Learning]
  cora-baselines-exposed:
    source: cora
    known: [Probabilistic Methods, Case Based, Rule Learning]
    exposure_class: Neural Networks

llms:
  # The paper used GPT-4o, which is being retired.
  gpt: {provider: openai, model: gpt-6-luna}

# At this many dollars the run stops, with every reply kept.
# Raise it to what `straynode plan` estimates.
budget_usd: 5

outliers:
  share: 0.2
  limit: 1000000
  # An outlier is as long as its anchor, up to this. 99% of Cora's texts are shorter.
  words: 500
  categories_per_class: 3
  neighbours: 5
  one_call_per_pair: true
  eta: 3
  tuning: {model: lmsys/vicuna-7b-v1.5, learning_rate: 0.0002}

# The published settings. The default network, which is tuned, finds more.
gnn: {momentum: 0.1, epochs: 200, learning_rate: 0.01, weight_decay: 0.01, select: loss}
detectors:
  llmguard: {weight: 0.01, margin_known: -5, margin_outlier: -4}
  odin: {epsilon: 0.0014}
  nodesafe: {spread_weight: 1, dropout: 0.5}
  nodesafe++: {spread_weight: 1, dropout: 0.5, warm_up: 120}

detection:
  datasets: [cora, arxiv, products, wikics]
  llms: [gpt]
  methods: [msp, odin, energy, gkde, gnnsafe, nodesafe, grasp, llmguard]
  regimes: [abundant]
  seeds: [0, 1, 2, 3, 4]
  experiments: [table1, table2, table3, figure5, figure6, figure7, figure8]

experiments:
  table1:
    datasets:
      - cora
      - cora-baselines
      - arxiv
      - products
      - wikics
      - cora-exposed
      - cora-baselines-exposed
      - arxiv-exposed
      - products-exposed
      - wikics-exposed
  # Asking the LLM about every candidate pair is most of the bill, so it is done for one seed.
  table3: {seeds: [0]}
  figure5: {datasets: [cora-exposed]}
