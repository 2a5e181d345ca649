from straynode.llm.spec import LLMSpec


class ScriptedLLM:
    """Answers each request with `answer(request)`, and keeps the requests."""

    spec = LLMSpec(provider="openai", model="scripted")
    guessing = False

    def __init__(self, answer):
        self.answer = answer
        self.requests = []

    def ask(self, requests):
        self.requests += requests
        return [self.answer(request) for request in requests]
