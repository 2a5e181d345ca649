class ScriptedLLM:
    """Answers each request with `answer(request)`, and keeps the requests."""

    def __init__(self, answer):
        self.answer = answer
        self.requests = []

    def ask(self, requests):
        self.requests += requests
        return [self.answer(request) for request in requests]
