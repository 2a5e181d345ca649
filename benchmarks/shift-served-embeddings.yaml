# The hosted-embedding path, with a local server in OpenAI's place. Start one first:
#   llama-server --model SmolLM2-135M-Instruct.gguf --embeddings --pooling mean --ubatch-size 2048

shift:
  datasets: [example]
  graph_sample: 300
  shifts: [concept-degree]
  seeds: [0, 1, 2]
  encoders:
    ada: {provider: openai-compatible, base_url: "http://127.0.0.1:8080/v1", model: SmolLM2-135M}
  methods: [gcn-ada, mlp-ada]
