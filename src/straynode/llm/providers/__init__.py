"""One module a provider. Each has a `Provider(spec)` whose `answer(job)` asks the model."""
