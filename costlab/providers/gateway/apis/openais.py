"""What OpenAI's two APIs share."""

from costlab.core.cache import InputSplit
from costlab.core.responses.format import Counters
from costlab.core.responses.openai import has_a_write_fee
from costlab.providers import openai
from costlab.providers.gateway.apis.api import COMMON_FIELDS, Api

FIELDS = COMMON_FIELDS + (
    "stream_options parallel_tool_calls store user safety_identifier top_logprobs "
    "prompt_cache_key prompt_cache_options prompt_cache_retention "
)


class OpenAIs(Api):
    provider, key_variable = "openai", openai.KEY_VARIABLE
    address, headers_for = staticmethod(openai.address), staticmethod(openai.headers_for)
    base_path = "/v1"
    own_tools = ("", "function")
    caches_unasked = True

    def counters(self, model: str, split: InputSplit, output: int) -> Counters:
        written = sum(split.writes.values())
        prompt = split.fresh + written + split.read
        cached = {"read": split.read, "write": written * has_a_write_fee(model)}
        return {"input": prompt, "output": output, "total": prompt + output, **cached}
