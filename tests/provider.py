"""A provider on loopback that speaks all three APIs. It follows a script, or else plays along."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("anthropic", "bedrock", "openai")
KEY = "sk-test-0123456789abcdef"
ENVIRONMENT = {
    "TEST_KEY": KEY,
    "AWS_ACCESS_KEY_ID": "AKIADUMMYDUMMYDUMMY0",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-dummy-secret",
    "AWS_EC2_METADATA_DISABLED": "true",
}
PRICES = """version = "test-prices"
[models.m]
input = 3
cache_write = 3.75
cache_write_1h = 6
cache_read = 0.3
output = 15
"""
ANSWER = "Your parcel is on its way."
ID_HEADERS = {"anthropic": "request-id", "bedrock": "x-amzn-RequestId", "openai": "x-request-id"}


@dataclass
class Say:
    text: str = ANSWER
    tool: tuple | None = None
    """A name, and its arguments."""
    usage: tuple | None = (100, 0, 1000, 20)
    """Fresh, write, read and output."""
    too_long: bool = False
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    wait: float = 0
    cut_off: bool = False
    drip: bool = False


@dataclass
class Received:
    path: str
    headers: dict
    raw: bytes
    at: float = field(default_factory=time.perf_counter)

    @property
    def body(self):
        return json.loads(self.raw)


def body_for(api, say):
    fresh, write, read, output = say.usage or (0, 0, 0, 0)
    name, arguments = say.tool or (None, None)
    stop = "max_tokens" if say.too_long else "tool_use" if name else "end_turn"
    if api == "anthropic":
        thought = {"type": "thinking", "thinking": "Look it up.", "signature": "c2ln"}
        use = {"type": "tool_use", "id": "t1", "name": name, "input": arguments}
        content = [thought, use] if name else [{"type": "text", "text": say.text}]
        body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        body |= {"content": content, "stop_reason": stop}
        usage = {"input_tokens": fresh, "output_tokens": output}
        usage |= {"cache_creation_input_tokens": write, "cache_read_input_tokens": read}
    elif api == "bedrock":
        use = {"toolUse": {"toolUseId": "t1", "name": name, "input": arguments}}
        message = {"role": "assistant", "content": [use if name else {"text": say.text}]}
        body = {"output": {"message": message}, "stopReason": stop, "metrics": {"latencyMs": 1}}
        usage = {"inputTokens": fresh, "outputTokens": output}
        usage |= {"cacheWriteInputTokens": write, "cacheReadInputTokens": read}
        usage["totalTokens"] = sum(usage.values())
    else:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": "t1", "type": "function", "function": {"name": name, "arguments": text}}
        message = {"content": None, "tool_calls": [call]} if name else {"content": say.text}
        finish = {"max_tokens": "length", "tool_use": "tool_calls", "end_turn": "stop"}[stop]
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
        body = {"id": "c1", "object": "chat.completion", "created": 1, "model": "m"}
        body["choices"] = [choice]
        usage = {"prompt_tokens": fresh + write + read, "completion_tokens": output}
        usage["total_tokens"] = sum(usage.values())
        usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": write}
    return body | ({"usage": usage} if say.usage else {})


def as_stream(api, body, asked):
    """Of an answer in words."""
    usage = body.pop("usage", None)
    if api == "anthropic":
        start = body | {"content": [], "usage": usage and usage | {"output_tokens": 1}}
        piece = {"type": "text_delta", "text": body["content"][0]["text"]}
        last = usage and {"output_tokens": usage["output_tokens"]}
        events = {
            "message_start": {"message": start},
            "content_block_start": {"index": 0, "content_block": {"type": "text", "text": ""}},
            "ping": {},
            "something_new": {},
            "content_block_delta": {"index": 0, "delta": piece},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": last},
            "message_stop": {},
        }
        lines = [f"event: {k}\r\ndata: {json.dumps({'type': k} | v)}" for k, v in events.items()]
    else:
        [choice], chunk = body["choices"], body | {"object": "chat.completion.chunk"}
        chunks = [chunk | {"choices": [choice | {"delta": choice.pop("message")}]}]
        if asked.get("stream_options", {}).get("include_usage"):
            chunks.append(chunk | {"choices": [], "usage": usage})
        lines = [": waiting", *(f"data: {json.dumps(each)}" for each in chunks), "data: [DONE]"]
    return "".join(f"{line}\r\n\r\n" for line in lines).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        provider = self.server
        raw = self.rfile.read(int(self.headers["content-length"]))
        received = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, raw)
        api = {"messages": "anthropic", "converse": "bedrock"}.get(
            self.path.split("/")[-1], "openai"
        )
        with provider.lock:
            provider.received.append(received)
            number = len(provider.received)
            say = provider.script.pop(0) if provider.script else provider.improvise(received)
        provider.hurry.wait(say.wait)
        error = {"error": {"message": say.text}}
        reply = say.raw or json.dumps(body_for(api, say) if say.status == 200 else error).encode()
        streams = say.status == 200 and b'"stream":true' in raw
        if streams and not say.raw:
            reply = as_stream(api, body_for(api, say), received.body)
        self.send_response(say.status)
        headers = {"content-length": len(reply), ID_HEADERS[api]: f"req-{number}", **say.headers}
        headers["content-type"] = "text/event-stream" if streams else "application/json"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = say.cut_off
        for piece in (
            (bytes([b]) for b in reply) if say.drip else [reply[: 40 if say.cut_off else None]]
        ):
            self.wfile.write(piece)
            provider.hurry.wait(0.02 * say.drip)

    def log_message(self, *arguments):
        pass


class Provider(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.received, self.prefixes = [], [], set()
        self.pace = 0
        self.lock, self.hurry = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.hurry.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that gave up waiting has closed the socket."""

    def improvise(self, received):
        """Looks up the orders and then answers, with an exact-prefix cache behind a marker."""
        prefix, marked, _ = received.raw.partition(b'"cache_control"')
        size = len(prefix) // 4 if marked else 0
        hit, rest = prefix in self.prefixes, len(received.raw) // 4 - size
        self.prefixes.add(prefix)
        tool = None if b'"t1"' in received.raw else ("get_orders", {})
        return Say(
            tool=tool, usage=(rest, 0 if hit else size, size if hit else 0, 20), wait=self.pace
        )

    def settings(self, api, **more):
        own = {"region": "us-east-1"} if api == "bedrock" else {"key_variable": "TEST_KEY"}
        return {"api": api, "model": "m", "url": self.url, "prices": "prices.toml", **own, **more}

    def turn_on(self, folder, cap=None, api="anthropic", **more):
        """Writes the files that make this the source called `test`."""
        lines = [f"{k} = {json.dumps(v)}" for k, v in self.settings(api, **more).items() if v]
        capped = [f"cap_usd = {cap}"] if cap is not None else []
        (folder / "prices.toml").write_text(PRICES)
        (folder / "live.toml").write_text("\n".join([*capped, "[sources.test]", *lines]))
