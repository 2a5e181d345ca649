"""A Hugging Face chat model on this machine, held to the schema by xgrammar."""

import json
import re
import time
from datetime import date
from functools import partial
from itertools import islice

import numpy as np
import torch
import xgrammar
from jinja2 import TemplateError
from transformers import AutoConfig

from straynode.hub import load_chat_tokenizer, load_pretrained
from straynode.llm.assignment import CUT_OFF, Assignment, Completion
from straynode.llm.choices import choice_in
from straynode.llm.decoding import Decoder, Row
from straynode.llm.estimates import output_tokens
from straynode.llm.packed import PackedModel
from straynode.llm.prices import Tokens
from straynode.llm.quantized import int8_is_fastest, load_for_inference
from straynode.llm.schemas import Schema
from straynode.llm.spec import LLMSpec

TOKENIZED_AT_ONCE = 4096
# No fault is passing here, and every try takes seconds.
MOST_ATTEMPTS = 3
# A greedy second try would repeat the first.
RETRY_TEMPERATURE = 0.5
# Some chat templates print today's date, which would change the replies every day.
FIXED_DATE = date(2026, 1, 1)


class Provider:
    def __init__(self, spec: LLMSpec) -> None:
        self.spec = spec
        self.tokenizer = load_chat_tokenizer(spec.model, spec.revision)
        config = load_pretrained(AutoConfig, spec.model, spec.revision).get_text_config()
        vocabulary = xgrammar.TokenizerInfo.from_huggingface(
            self.tokenizer, vocab_size=config.vocab_size
        )
        self.grammars = xgrammar.GrammarCompiler(vocabulary, max_threads=torch.get_num_threads())
        self.token_bytes = vocabulary.decoded_vocab
        added = self.tokenizer.get_added_vocab()
        markers = [token for token in added if token[1:].strip()]
        # Inside a string the grammar would take these for ordinary text.
        self.banned = [added[token] for token in markers if added[token] < vocabulary.vocab_size]
        self._loaded: dict[bool, PackedModel] = {}
        self.marker = re.compile("|".join(map(re.escape, markers)) or "(?!)")

    def model(self, in_int8: bool = False) -> PackedModel:
        if in_int8 not in self._loaded:
            self._loaded.clear()
            loaded = load_for_inference(self.spec.model, self.spec.revision, in_int8)
            self._loaded[in_int8] = PackedModel(loaded)
        return self._loaded[in_int8]

    def answer(self, work: Assignment) -> None:
        # Rounding is lost in the noise of sampling, but not in the odds of a closed question.
        in_int8 = int8_is_fastest() and all(
            request.temperature and not choice_in(request.schema, self._encode_reply)
            for request in work.requests.values()
        )
        decoder = Decoder(self.model(in_int8), self.spec.concurrency, self.banned)
        work.attempts = min(work.attempts, MOST_ATTEMPTS)
        while keys := list(islice(filter(work.is_open, work.requests), TOKENIZED_AT_ONCE)):
            rows = [row for key in keys if (row := self._row(work, key, decoder.model.context))]
            work.check_failures()
            clock = time.monotonic()
            for finished in decoder.run(rows):
                seconds, clock = time.monotonic() - clock, time.monotonic()
                completions = [self._completion(row) for row in finished]
                for row, completion in zip(finished, completions, strict=True):
                    work.hand_in(row.key, completion, seconds / len(finished))
                work.ledger.settle(None, 0.0, [completion.tokens for completion in completions])
                work.check_failures()

    def _row(self, work: Assignment, key: str, context: int) -> Row | None:
        request, attempt = work.requests[key], len(work.problems.get(key, []))
        prompt = self._encode(request.system, request.prompt)
        limit = min(work.token_limit(key), context - len(prompt))
        if limit < request.max_tokens:
            problem = f"the request is longer than the model's {context} tokens"
            work.reject(key, problem, final=True)
            return None
        grammar = self.grammars.compile_json_schema(
            json.dumps(_bound_patterns(request.schema)), any_whitespace=False
        )
        return Row(
            key=key,
            prompt=prompt,
            limit=limit,
            expected=output_tokens(request),
            grammar=grammar,
            temperature=max(request.temperature, RETRY_TEMPERATURE if attempt else 0),
            random=np.random.default_rng([int(key, 16), attempt]),
            choice=choice_in(request.schema, self._encode_reply),
        )

    def _encode_reply(self, text: str) -> list[int]:
        """After a line break, because some tokenizers start a text with a space."""
        encode = partial(self.tokenizer.encode, add_special_tokens=False)
        return encode(f"\n{text}", split_special_tokens=True)[len(encode("\n")) :]

    def _encode(self, system: str, prompt: str) -> list[int]:
        # Only the template may write the model's special tokens; a space disarms any others.
        system, prompt = (
            self.marker.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)
            for text in (system, prompt)
        )
        try:
            return self._chat(system=system, user=prompt)
        except TemplateError:  # some templates have no system role
            return self._chat(user=f"{system}\n\n{prompt}")

    def _chat(self, **messages: str) -> list[int]:
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in messages.items()],
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=FIXED_DATE.strftime,
            return_dict=False,
        )

    def _completion(self, row: Row) -> Completion:
        text = b"".join(self.token_bytes[token] for token in row.output).decode(errors="replace")
        tokens = Tokens(len(row.prompt), len(row.output))
        return Completion(text, tokens, None if row.complete else CUT_OFF, odds=row.odds)


def _bound_patterns(schema: Schema) -> Schema:
    """xgrammar drops the lengths of a string that has a pattern, so put them into the pattern.

    That is possible for `^[a][b]*$` and `^[b]+$`. Other lengths are left to the check of the reply.
    """
    bounded = dict(schema)
    if "properties" in schema:
        bounded["properties"] = {k: _bound_patterns(v) for k, v in schema["properties"].items()}
    if "items" in schema:
        bounded["items"] = _bound_patterns(schema["items"])
    if "pattern" in schema:
        least, most = bounded.pop("minLength", 0), bounded.pop("maxLength", None)
        one = r"\[(?:[^\]\\]|\\.)+\]"
        if simple := re.fullmatch(rf"\^({one})?({one})([*+])\$", schema["pattern"]):
            first, rest, repeat = simple.groups("")
            least = max(least - bool(first), int(repeat == "+"))
            most = "" if most is None else most - bool(first)
            bounded["pattern"] = f"^{first}{rest}{{{least},{most}}}$"
    return bounded
