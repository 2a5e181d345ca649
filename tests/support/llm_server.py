"""A loopback server that speaks OpenAI's and Anthropic's protocols, and makes up its replies.

    with LLMServer() as server:
        spec = {"provider": "openai-compatible", "model": "fake", "base_url": server.url}

`url` serves every provider. A reply depends only on the model, the prompt and the schema.
"""

import base64
import hashlib
import json
import math
import random
import re
import socket
import struct
import sys
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = ("429", "500", "529", "drop", "hang", "cut", "refuse")
WORDS = """adaptive algebra archive auction ballot battery bridge canal ceramic circuit climate
coastal compiler coral cryptic dairy desert dialect diesel drama dynasty eclipse embryo enzyme
estuary fabric ferry finance folklore forest fossil furnace galaxy garden glacier granite harbour
harvest hormone insect irrigation jazz kidney lantern laser lattice ledger lichen lunar magnet
mammal marine meadow mineral monsoon mosaic museum nautical nectar neuron nomad opera orbit orchard
pension pigment plasma poetry pollen polymer prairie protein quarry radar railway reactor reef
ritual river saddle satellite sculpture seismic silk solar sonnet steel tariff temple textile
thermal tidal timber tractor treaty tundra turbine urban vaccine valley velvet violin volcano
voyage walnut weather wetland whale wheat wildlife winter yeast zinc""".split()  # noqa: SIM905
ERRORS = {
    "400": (400, "invalid_request_error", "The prompt is too long."),
    "401": (401, "authentication_error", "Incorrect API key provided: {key}"),
    "403": (403, "permission_error", "{key} may not use this model."),
    "404": (404, "not_found_error", "No such thing."),
    "429": (429, "rate_limit_error", "Slow down."),
    "500": (500, "api_error", "Something broke."),
    "529": (529, "overloaded_error", "Overloaded."),
    "quota": (429, "insufficient_quota", "You exceeded your current quota."),
    "usage limit": (
        400,
        "invalid_request_error",
        "You have reached your specified API usage limits.",
    ),
    "workspace limit": (
        400,
        "invalid_request_error",
        "You have reached your specified workspace API usage limits.",
    ),
    "no credit": (400, "invalid_request_error", "Your credit balance is too low."),
    "402": (402, "billing_error", "Check your payment details."),
    "tier limit": (429, "rate_limit_error", "Access resumes next month."),
    "project limit": (429, "invalid_request_error", "Raise it in the settings."),
    "gateway budget": (400, "budget_exceeded", "Max budget: 5"),
    "on hold": (400, "invalid_request_error", "This organization is disabled."),
    "temperature": (400, "invalid_request_error", "Only the default value is supported."),
    "flagged": (400, "invalid_request_error", "Flagged; see https://example.com/guides/reasoning"),
    "echo": (422, "validation_error", "Too long: 'billing_errors, insufficient_quota'"),
}
ERROR_FIELDS = {
    "tier limit": {"details": {"error_code": "enforced_spend_limit_reached"}},
    "project limit": {"code": "organization_usage_limit_exceeded"},
    "on hold": {"details": {"error_code": "organization_on_hold"}},
    "temperature": {"code": "unsupported_value", "param": "temperature"},
    "flagged": {"code": "invalid_prompt"},
    "effort": {"code": "unsupported_value", "param": "reasoning.effort"},
}
# By path, what a model says to a setting for thinking that it lacks.
REFUSED_EFFORTS = {"/responses": "effort", "/messages": "thinking", "/chat/completions": "think"}
ERRORS |= {
    "effort": (400, "invalid_request_error", "That value is not supported with this model."),
    "thinking": (400, "invalid_request_error", "This thinking.type is not supported."),
    "think": (400, "api_error", "The model does not support thinking"),
}
# As Anthropic documents them. None stands for a request with no setting.
CLAUDE_EFFORTS = {None, "low", "medium", "high", "xhigh", "max"}
EFFORTS = {
    "claude-sonnet-5-5": CLAUDE_EFFORTS | {"between_tools"},
    "claude-opus-5-5": CLAUDE_EFFORTS,
    "claude-haiku-4-5": {None, "disabled"},
}


@dataclass
class Call:
    """One request for a reply. `fault` is None if it was answered properly."""

    path: str
    headers: dict
    body: dict
    system: str
    prompt: str
    schema: dict
    fault: str | None
    time: float
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def effort(self):
        """What the request says about thinking, in any protocol."""
        holders = (self.body.get(name, {}) for name in ("reasoning", "output_config"))
        said = [self.body.get("thinking", {}).get("type"), self.body.get("reasoning_effort")]
        return next(filter(None, said + [holder.get("effort") for holder in holders]), None)

    @property
    def token_limit(self):
        return self.body.get("max_tokens") or self.body["max_output_tokens"]


def make_up(schema, rng):
    """A value that meets the schema, also where its bounds were moved into the description."""
    moved = re.findall(r"(m(?:in|ax)(?:Length|Items)): (\d+)", schema.get("description", ""))
    schema = {name: int(bound) for name, bound in moved} | schema
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema["type"] == "object":
        return {name: make_up(field, rng) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        least = schema.get("minItems", min(1, schema.get("maxItems", 1)))
        count = rng.randint(least, schema.get("maxItems", least + 3))
        return [make_up(schema["items"], rng) for _ in range(count)]
    if schema["type"] == "string":
        least = schema.get("minLength", 1)
        most = schema.get("maxLength", least + 120)
        text = " ".join(rng.sample(WORDS, 3))
        while len(text) < max(least, 0.6 * most):
            text += " " + rng.choice(WORDS)
        return text.capitalize()[:most].strip().ljust(least, "s")
    if schema["type"] == "boolean":
        return rng.random() < 0.5
    return rng.randint(schema.get("minimum", 0), schema.get("maximum", 9))


def seeded(*parts):
    return random.Random(hashlib.sha256(json.dumps(parts).encode()).digest())


def count_tokens(text):
    return len(text) // 4 + 1


class LLMServer:
    """`fault_rate` of the calls meet one of `faults`, drawn from `seed`, the prompt and the try.

    `fault(call)` chooses a call's fault instead: one of FAULTS or ERRORS, "garble", or None.
    `reply(call)` may return a reply (an object, or raw text) in place of the made-up one.
    Batches end once `hold_batches` is false. `requests` records the calls, batched ones too.

    `efforts` lists by model the settings for thinking that it takes; other models take any.
    Unless it is told not to, a model thinks for `thinking_tokens`, which count against the limit.
    A chat reply shows that in the field `thoughts_in`: `reasoning` for Ollama, `content` for a
    server with no parser, or None. `queue_tokens` is OpenAI's limit on an account's queued prompts,
    and `upload_bytes` Anthropic's on a batch.
    """

    def __init__(
        self, *, latency=0.0, fault_rate=0.0, faults=FAULTS, seed=0, fault=None, reply=None
    ):
        self.latency, self.fault_rate, self.faults, self.seed = latency, fault_rate, faults, seed
        self.fault, self.reply = fault, reply
        self.retry_after = {"retry-after-ms": "10"}
        self.hang_seconds = 5.0
        self.efforts = dict(EFFORTS)
        self.thinking_tokens, self.thoughts_in = 0, "reasoning"
        self.queue_tokens = self.upload_bytes = math.inf
        self.batch_error = None  # the code with which OpenAI fails every batch
        self.cancel_batches = False
        self.hold_batches = False
        self.lose_batch_ids = 0  # so many creations succeed, and then drop the connection
        self.requests, self.batches, self.files = [], {}, {}
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self._tries = {}

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def record(self, path, headers, body):
        system, prompt, schema = _question(path, body)
        call = Call(path, headers, body, system, prompt, schema, None, time.monotonic())
        with self.lock:
            tries = self._tries[system, prompt] = self._tries.get((system, prompt), 0) + 1
            rng = seeded(self.seed, system, prompt, tries)
            if call.effort not in self.efforts.get(body["model"], {call.effort}):
                call.fault = REFUSED_EFFORTS[path]
            elif self.fault:
                call.fault = self.fault(call)
            elif rng.random() < self.fault_rate:
                call.fault = rng.choice(self.faults)
            self.requests.append(call)
        return call

    def respond(self, call):
        if call.path == "/embeddings":
            return _embeddings(call)
        reply = self.reply(call) if self.reply else None
        if reply is None:
            rng = seeded(call.body["model"], call.system, call.prompt, call.schema)
            reply = make_up(call.schema, rng)
        text = reply if isinstance(reply, str) else json.dumps(reply)
        thinks = call.effort not in ("none", "disabled", "between_tools")
        thinking = min(self.thinking_tokens * thinks, call.token_limit)
        if thinking == call.token_limit:
            call.fault, text = "cut", ""
        text = {"cut": text[: len(text) // 2], "refuse": ""}.get(call.fault, text)
        call.input_tokens = count_tokens(call.system + call.prompt)
        call.output_tokens = count_tokens(text) + thinking
        shapes = {"/responses": _response, "/chat/completions": _chat, "/messages": _message}
        response = {"id": "reply", "model": call.body["model"]} | shapes[call.path](call, text)
        if thinking and self.thoughts_in and "choices" in response:
            thoughts = 'Perhaps {"text": "this"} would do.'
            if self.thoughts_in == "content":
                thoughts = f"<think>{thoughts}" + (text and f"</think>\n\n{text}")
            response["choices"][0]["message"][self.thoughts_in] = thoughts
        return response

    def create_batch(self, path, headers, items, metadata=None):
        """An error is the item's result. Faults of the connection make it expire."""
        results, error = [], self.batch_error
        tokens = sum(count_tokens("".join(_question(path, body)[:2])) for _, body in items)
        queued = sum(batch["tokens"] for batch in self.batches.values() if not self._ended(batch))
        if tokens + queued > self.queue_tokens:
            error = "token_limit_exceeded"
        for name, body in [] if error else items:
            call = self.record(path, headers, body)
            answered = call.fault in (None, "cut", "refuse")
            results.append((name, self.respond(call) if answered else None, call.fault))
        with self.lock:
            name = f"batch_{len(self.batches)}"
            self.batches[name] = {"results": results[::-1], "time": time.time(), "tags": metadata}
            self.batches[name] |= {"tokens": tokens, "error": error}
            self.batches[name]["cancelled"] = self.cancel_batches
        return name

    def _ended(self, batch):
        return batch["error"] or not self.hold_batches

    def openai_batch(self, name):
        batch = self.batches[name]
        lines = {"output": [], "error": []}
        for item, response, fault in batch["results"]:
            line = {"custom_id": item, "response": None, "error": {"code": "batch_expired"}}
            if response or fault in ERRORS:
                answer = {
                    "status_code": 200 if response else ERRORS[fault][0],
                    "body": response or _error(fault),
                }
                line |= {"response": answer, "error": None}
            lines["output" if response else "error"].append(json.dumps(line))
        shown = {"id": name, "created_at": int(batch["time"]), "metadata": batch["tags"]}
        if batch["error"]:
            errors = [{"code": batch["error"], "message": "It cannot be queued.", "line": None}]
            return shown | {"status": "failed", "errors": {"object": "list", "data": errors}}
        if self.hold_batches:
            return shown | {"status": "in_progress"}
        for kind in filter(lines.get, lines):
            self.files[f"{name}_{kind}"] = "\n".join(lines[kind]).encode()
            shown[f"{kind}_file_id"] = f"{name}_{kind}"
        if batch["cancelled"]:
            return shown | {"status": "cancelled"}
        return shown | {"status": "expired" if lines["error"] else "completed"}

    def anthropic_batch(self, name):
        batch, ended = self.batches[name], not self.hold_batches
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        created = datetime.fromtimestamp(batch["time"], UTC).isoformat()
        return {
            "id": name,
            "created_at": created,
            "cancel_initiated_at": created if batch["cancelled"] else None,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts
            | {"succeeded" if ended else "processing": len(batch["results"])},
            "results_url": f"{self.url}/messages/batches/{name}/results" if ended else None,
        }

    def anthropic_results(self, name):
        lines = []
        for item, response, fault in self.batches[name]["results"]:
            result = {"type": "succeeded", "message": response} if response else {"type": "expired"}
            if fault in ERRORS:
                result = {"type": "errored", "error": _error(fault)}
            lines.append(json.dumps({"custom_id": item, "result": result}))
        return "\n".join(lines).encode()


def _question(path, body):
    if path == "/embeddings":
        return "", json.dumps(body["input"]), {}
    if path == "/responses":
        return body["instructions"], body["input"], body["text"]["format"]["schema"]
    prompt = body["messages"][-1]["content"]
    if path == "/messages":
        system = "".join(block["text"] for block in body.get("system", []))
        return system, prompt, body["output_config"]["format"]["schema"]
    return body["messages"][0]["content"], prompt, body["response_format"]["json_schema"]["schema"]


def _error(fault, key=""):
    _, kind, message = ERRORS[fault]
    error = {"type": kind, "message": message.format(key=key)} | ERROR_FIELDS.get(fault, {})
    return {"type": "error", "error": error}


def _response(call, text):
    part = {"type": "output_text", "text": text, "annotations": []}
    if call.fault == "refuse":
        part = {"type": "refusal", "refusal": "I cannot help with that."}
    aside = {"type": "output_text", "text": "Working on it.", "annotations": []}
    return {
        "status": "incomplete" if call.fault == "cut" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if call.fault == "cut" else None,
        "output": [
            {"type": "reasoning", "summary": []},
            {"type": "message", "phase": "commentary", "content": [aside]},
            {"type": "message", "phase": "final_answer", "content": [part]},
        ],
        "usage": {"input_tokens": call.input_tokens, "output_tokens": call.output_tokens},
    }


def _chat(call, text):
    message = {"role": "assistant", "content": text}
    if call.fault == "refuse":
        message |= {"content": None, "refusal": "I cannot help with that."}
    return {
        "choices": [
            {"message": message, "finish_reason": "length" if call.fault == "cut" else "stop"}
        ],
        "usage": {"prompt_tokens": call.input_tokens, "completion_tokens": call.output_tokens},
    }


def _message(call, text):
    return {
        "type": "message",
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Working on it.", "signature": ""},
            {"type": "text", "text": text},
        ],
        "stop_reason": {"cut": "max_tokens", "refuse": "refusal"}.get(call.fault, "end_turn"),
        "usage": {"input_tokens": call.input_tokens, "output_tokens": call.output_tokens},
    }


def embed(text, width=32):
    """A bag of words, so that texts with words in common get near vectors."""
    words = [seeded(word) for word in text.lower().split() or [""]]
    vector = [sum(word.gauss(0, 1) for word in words) for _ in range(width)]
    length = sum(value**2 for value in vector) ** 0.5
    return [value / length for value in vector]


def _embeddings(call):
    data = [
        {"index": index, "embedding": base64.b64encode(struct.pack("<32f", *embed(text))).decode()}
        for index, text in enumerate(call.body["input"])
    ]
    call.input_tokens = sum(map(count_tokens, call.body["input"]))
    return {"data": data[::-1], "usage": {"prompt_tokens": call.input_tokens}}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):  # clients time out, or are killed
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def route(self):
        return re.sub(r"^(/v1)+", "", self.path.partition("?")[0])

    def do_POST(self):
        fake, path = self.server.fake, self.route()
        headers = {name.lower(): value for name, value in self.headers.items()}
        data = self.rfile.read(size := int(headers["content-length"]))
        if len(data) < size:
            return self.drop()
        if path == "/files":
            form = message_from_bytes(
                f"Content-Type: {headers['content-type']}\n\n".encode() + data
            )
            [file] = [part for part in form.get_payload() if part.get_filename()]
            fake.files[file.get_filename()] = file.get_payload(decode=True)
            return self.send({"id": file.get_filename()})
        body = json.loads(data)
        if path == "/batches":
            lines = map(json.loads, fake.files[body["input_file_id"]].splitlines())
            items = [(line["custom_id"], line["body"]) for line in lines]
            name = fake.create_batch("/responses", headers, items, body.get("metadata"))
            return self.confirm(fake.openai_batch(name))
        if path == "/messages/batches":
            if size > fake.upload_bytes:
                return self.send({"error": {"type": "request_too_large", "message": "Over."}}, 413)
            items = [(item["custom_id"], item["params"]) for item in body["requests"]]
            return self.confirm(
                fake.anthropic_batch(fake.create_batch("/messages", headers, items))
            )
        return self.answer(fake.record(path, headers, body))

    def do_GET(self):
        fake = self.server.fake
        match self.route().strip("/").split("/"):
            case ["batches"]:
                self.send(
                    {"data": [*map(fake.openai_batch, fake.batches)][::-1], "has_more": False}
                )
            case ["messages", "batches"]:
                data = [*map(fake.anthropic_batch, fake.batches)][::-1]
                self.send({"data": data, "has_more": False})
            case ["batches", name] if name in fake.batches:
                self.send(fake.openai_batch(name))
            case ["files", name, "content"]:
                self.send(fake.files[name])
            case ["messages", "batches", name] if name in fake.batches:
                self.send(fake.anthropic_batch(name))
            case ["messages", "batches", name, "results"]:
                self.send(fake.anthropic_results(name))
            case _:
                self.send(_error("404"), 404)

    def answer(self, call):
        fake = self.server.fake
        with fake.lock:
            fake.in_flight += 1
            fake.most_in_flight = max(fake.most_in_flight, fake.in_flight)
        fake.closing.wait(fake.hang_seconds if call.fault == "hang" else fake.latency)
        with fake.lock:
            fake.in_flight -= 1
        if call.fault in ("drop", "hang"):
            self.drop()
        elif call.fault in ERRORS:
            error = _error(call.fault, call.headers.get("authorization", ""))
            self.send(error, ERRORS[call.fault][0], fake.retry_after)
        elif call.fault == "garble":
            self.send(json.dumps(fake.respond(call)).encode()[:40])
        else:
            self.send(fake.respond(call))

    def confirm(self, batch):
        if self.server.fake.lose_batch_ids:
            self.server.fake.lose_batch_ids -= 1
            return self.drop()
        return self.send(batch)

    def drop(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)

    def send(self, body, status=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
