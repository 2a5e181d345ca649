"""Any server that speaks OpenAI's Chat Completions: vLLM, llama.cpp, Ollama, a gateway."""

import re

import openai

from straynode.llm.assignment import CUT_OFF, REFUSED, Completion
from straynode.llm.hosted import HostedProvider, Json
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.schemas import for_servers
from straynode.llm.spec import LLMSpec
from straynode.llm.thinking import Level
from straynode.llm.transport import connect

# Small models need these enforced, or they run on to the token limit.
ENFORCED = ("minLength", "maxLength", "minItems", "maxItems")
PROBLEMS = {"length": CUT_OFF, "content_filter": REFUSED}
# Servers without a parser for reasoning leave it in the text. The template may hold the first tag.
INLINE_THOUGHTS = re.compile(r"(?!\s*\{).*?</think>|\s*<think>.*", re.DOTALL)


class Provider(HostedProvider):
    sdk = openai
    least_efforts = ("low", None)

    def __init__(self, spec: LLMSpec) -> None:
        super().__init__(spec)
        self.client = connect(openai.OpenAI, spec)

    def body(self, request: Request, token_limit: int, level: Level) -> Json:
        schema = for_servers(request.schema, ENFORCED)
        body: Json = {
            "model": self.spec.model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema, "strict": True},
            },
            "max_tokens": token_limit,
            "temperature": request.temperature,
        }
        if level.effort:
            body["reasoning_effort"] = level.effort
        return body

    def send(self, body: Json) -> Json:
        return self.client.chat.completions.with_raw_response.create(**body).http_response.json()

    def read(self, response: Json) -> Completion:
        usage, choice = response.get("usage") or {}, response["choices"][0]
        tokens = Tokens(
            usage.get("prompt_tokens") or 0,
            usage.get("completion_tokens") or 0,
            (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        )
        message = choice["message"]
        problem = REFUSED if message.get("refusal") else PROBLEMS.get(choice.get("finish_reason"))
        text = message.get("content") or ""
        inline = INLINE_THOUGHTS.match(text)
        # Ollama and vLLM use the first field, and llama.cpp the second. Gateways may hide both.
        apart = message.get("reasoning") or message.get("reasoning_content")
        counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        never_began = problem == CUT_OFF and "{" not in text
        thought = bool(inline or apart or counted or never_began)
        return Completion(text[inline.end() :] if inline else text, tokens, problem, thought)
