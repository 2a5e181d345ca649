"""The LLMGuard paper's tables and figures, one module each."""
