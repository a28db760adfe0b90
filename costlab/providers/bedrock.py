"""Amazon Bedrock Converse. botocore only signs, so its hidden retries never come into it."""

from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote

lazy import botocore.session
lazy from botocore.auth import SigV4Auth
lazy from botocore.awsrequest import AWSRequest
lazy from botocore.exceptions import BotoCoreError, ClientError

from costlab.core.responses import converse
from costlab.core.responses.format import Json, prose, table, tables, word
from costlab.core.schema import InputError, compact
from costlab.core.source import Halted, ToolRequest
from costlab.providers.config import Endpoint
from costlab.providers.wire import Post, Prompt, Said, Turn, json_post, without_blanks

KEY_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK"


class Bedrock:
    format = converse.FORMAT

    def __init__(self, endpoint: Endpoint) -> None:
        own = f"https://bedrock-runtime.{endpoint.region}.amazonaws.com"
        self.url = str(endpoint.url or own).rstrip("/")
        self._region = endpoint.region
        self._key = endpoint.key(KEY_VARIABLE, needed=False)
        if not (self._key or find_spec("botocore")):
            raise InputError(
                f"Set {KEY_VARIABLE}, or install the bedrock extra to use AWS credentials."
            )

    def lifetime_of_writes(self, prompt: Prompt) -> str | None:
        return None if prompt.cached is None else prompt.lifetime

    def post(self, prompt: Prompt) -> Post:
        tools = [_tool(tool) for tool in prompt.tools]
        system: list[Json] = [{"text": text} for text in prompt.system]
        # Five minutes is the default, and some models that cache refuse any ttl.
        point = {"type": "default"} | ({} if prompt.lifetime == "5m" else {"ttl": prompt.lifetime})
        if prompt.cached:
            system.insert(prompt.cached, {"cachePoint": point})
        elif prompt.cached == 0:
            tools.append({"cachePoint": point})
        body = {
            "inferenceConfig": {"maxTokens": prompt.max_output_tokens},
            "toolConfig": {"tools": tools},
            "system": system,
            "messages": [{"role": t.role, "content": t.echo or _content(t)} for t in prompt.turns],
        }
        url = f"{self.url}/model/{quote(prompt.model, safe='')}/converse"
        if self._key:
            return json_post(url, body, {"authorization": f"Bearer {self._key}"}, self._key)
        return self._signed(json_post(url, body, {}, ""))

    def _signed(self, post: Post) -> Post:
        try:
            found = _session().get_credentials()
            credentials = found and found.get_frozen_credentials()
        except BotoCoreError, ClientError:
            credentials = None
        if not credentials:
            raise Halted("The host's AWS credentials are missing or have expired.")
        request = AWSRequest("POST", post.url, post.headers, post.body)
        SigV4Auth(credentials, "bedrock", self._region).add_auth(request)
        secrets = (credentials.access_key, credentials.secret_key, credentials.token or "")
        return replace(post, headers=dict(request.headers), secrets=secrets)

    def said(self, body: Json) -> Said:
        content = tables(body, "output.message.content")
        requests = (
            ToolRequest(
                id=word(use, "toolUseId"),
                name=word(use, "name"),
                arguments=compact(use.get("input")),
            )
            for block in content
            if (use := table(block, "toolUse"))
        )
        text = "".join(prose(block, "text") for block in content)
        return Said(text, tuple(requests), word(body, "stopReason"), without_blanks(content))


@cache
def _session() -> Any:
    return botocore.session.get_session()


def _tool(tool: Json) -> Json:
    described = {name: tool[name] for name in ("name", "description")}
    return {"toolSpec": described | {"inputSchema": {"json": tool["input_schema"]}}}


def _content(turn: Turn) -> list[Json]:
    return [
        *({"toolResult": {"toolUseId": id_, "content": [{"text": r}]}} for id_, r in turn.results),
        *({"text": text} for text in turn.texts),
    ]
