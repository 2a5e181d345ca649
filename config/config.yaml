# The example, which runs when no config file is given. docs/configuration.md lists every key.

detection:
  # A graph of the installed SciPy's documentation, so there is nothing to download but models.
  datasets: [example]
  # A small model on this machine. No hosted LLM is used unless it is defined and listed.
  llms: [local]
  methods: [msp, energy, gnnsafe, llmguard, blend]
  regimes: [abundant]
  seeds: [0]

# Less than the defaults, so that the example takes a few minutes on two cores.
outliers:
  limit: 40
  tuning: {max_tokens: 48}

shift:
  datasets: [example]
  shifts: [concept-degree]
  methods: [gcn-sbert, mlp-sbert, multiview]
  seeds: [0]
