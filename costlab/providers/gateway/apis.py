"""The APIs that the gateway speaks, and the fields of each whose cost it can bound."""

from dataclasses import dataclass
from typing import Literal

from costlab.core.responses import anthropic, openai
from costlab.core.responses.format import Format

ProviderName = Literal["anthropic", "openai"]
COMMON = "model stream tools tool_choice temperature top_p metadata service_tier "
OPENAIS = (
    "stream_options parallel_tool_calls store user safety_identifier top_logprobs "
    "prompt_cache_key prompt_cache_options prompt_cache_retention "
)


@dataclass(frozen=True, eq=False)
class Api:
    provider: ProviderName
    path: str
    """As the official clients add it to their base address."""
    format: Format
    cap_fields: tuple[str, ...]
    other_fields: str

    def takes(self, field: str) -> bool:
        return field in self.cap_fields or field in self.other_fields.split()


MESSAGES = Api(
    "anthropic",
    "/v1/messages",
    anthropic.FORMAT,
    ("max_tokens",),
    COMMON
    + "messages system top_k stop_sequences thinking output_config cache_control inference_geo",
)
CHAT = Api(
    "openai",
    "/chat/completions",
    openai.CHAT,
    ("max_completion_tokens", "max_tokens"),
    COMMON
    + OPENAIS
    + "messages n stop seed frequency_penalty presence_penalty logit_bias logprobs "
    "response_format reasoning_effort verbosity",
)
RESPONSES = Api(
    "openai",
    "/responses",
    openai.RESPONSES,
    ("max_output_tokens",),
    COMMON + OPENAIS + "input instructions include reasoning text truncation",
)
BASE_PATHS = {"anthropic": "", "openai": "/v1"}
BY_PATH = {BASE_PATHS[api.provider] + api.path: api for api in (MESSAGES, CHAT, RESPONSES)}
