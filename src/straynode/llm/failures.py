"""What a server's error means: for this request, for a setting, or for the whole account.

The HTTP status does not tell. A spend limit comes as a 400 or a 429, and a setting that the model
lacks as the same 400 as a prompt that is too long.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from straynode.errors import StraynodeError

BILLING_CODE = re.compile(r"quota$|billing|credit|(spend|usage)_limit|budget_exceeded")
# Anthropic gives no code for a limit that the account has set itself, nor for a lack of credit.
BILLING_WORDS = re.compile(r"API usage limits|spend(ing)? limit|credit balance|billing hard limit")
SETTING_CODE = re.compile(r"unsupported_(parameter|value)|unknown_parameter|model_not_found")
THINKING_WORDS = re.compile(r"think|reasoning|effort", re.IGNORECASE)
# OpenAI's two limits on what is queued, and Anthropic's on the size of one upload.
SIZE_CODES = {
    "token_limit_exceeded",
    "request_limit_exceeded",
    "request_json_values_limit_exceeded",
}
# What follows may repeat the request, and so the user's texts.
MESSAGE_CHARACTERS = 300


@dataclass(frozen=True)
class Failure:
    """An error from a call, a batch or a batch's item. `detail` is Anthropic's `error_code`."""

    status: int
    message: str
    codes: tuple[str, ...] = ()
    parameter: str = ""
    detail: str = ""

    @classmethod
    def read(cls, status: int, body: Any) -> Self:
        """`body` is an error, or holds one under `error`; as JSON, or as a server's plain text."""
        if isinstance(body, str):
            try:
                body = json.loads(body)
            except ValueError:
                return cls(status, body)
        error = body.get("error") or body if isinstance(body, dict) else body
        if not isinstance(error, dict):
            return cls(status, str(error))
        details = error.get("details")
        detail = str(details.get("error_code") or "") if isinstance(details, dict) else ""
        codes = tuple(str(code) for code in (error.get("type"), error.get("code"), detail) if code)
        message, parameter = error.get("message") or json.dumps(error), error.get("param") or ""
        return cls(status, str(message), codes, str(parameter), detail)

    @property
    def is_billing(self) -> bool:
        said = BILLING_WORDS.search(self.message[:MESSAGE_CHARACTERS])
        return self.status == 402 or bool(said) or any(map(BILLING_CODE.search, self.codes))

    @property
    def is_passing(self) -> bool:
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def is_about_size(self) -> bool:
        return self.status == 413 or not SIZE_CODES.isdisjoint(self.codes)

    @property
    def is_about_thinking(self) -> bool:
        # OpenAI's refusal of a prompt links to its guide to reasoning.
        words = re.sub(r"https?://\S+", "", self.message[:MESSAGE_CHARACTERS])
        return self.status in (400, 422) and bool(
            THINKING_WORDS.search(f"{self.parameter} {words}")
        )

    @property
    def is_about_request(self) -> bool:
        """Whether other requests may fare better. Anthropic's coded 400s are about the account."""
        general = self.detail or any(map(SETTING_CODE.search, self.codes))
        return self.is_about_size or (self.status in (400, 422) and not general)


class ServerError(StraynodeError):
    """Another try would fail alike."""

    def __init__(self, message: str, failure: Failure) -> None:
        super().__init__(message)
        self.failure = failure


class Rejected(ServerError):
    """The server will not take this request as it is."""


class NotFound(ServerError):
    """The server knows no such model, address or batch."""
