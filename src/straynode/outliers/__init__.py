"""The stages by which LLMGuard synthesizes outliers and links them into the graph."""
