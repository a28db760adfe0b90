"""An application that starts in milliseconds. Its manners.json says how it misbehaves."""

import json
import os
import socket
import sys
import time

with open("manners.json") as file:  # noqa: PTH123
    manners = json.load(file)
case = json.load(sys.stdin)
host, port = os.environ["OPENAI_BASE_URL"].split("/")[2].split(":")


def ask(messages):
    body = {"model": "m", "max_tokens": 100, "messages": messages} | manners.get("body", {})
    raw = json.dumps(body).encode()
    with socket.create_connection((host, int(port))) as line:
        head = f"authorization: Bearer {os.environ['OPENAI_API_KEY']}\r\ncontent-length: {len(raw)}"
        line.sendall(f"POST /v1/chat/completions HTTP/1.0\r\n{head}\r\n\r\n".encode() + raw)
        reply = json.loads(line.makefile().read().partition("\n\n")[2])
    return reply["choices"][0]["message"] if "choices" in reply else None


if manners.get("peeks"):
    seen = {"variables": dict(os.environ), "case": case, "files": os.listdir()}  # noqa: PTH208
    print(json.dumps(seen), file=sys.stderr)
if case == manners.get("odd_case", case):
    exec(manners.get("first", ""))
opening = manners.get("opening", "").format(case=case, clock=time.strftime("%H:%M"))
messages = [
    {"role": "system", "content": opening + "Help the customer. " * manners.get("rules", 20)},
    {"role": "user", "content": case},
]
reply = next(filter(None, (ask(messages) for _ in range(manners.get("attempts", 2)))), {})
for _ in range(manners.get("rounds", 2)):
    for call in reply.get("tool_calls") or ():
        result = {"role": "tool", "tool_call_id": call["id"], "content": manners["result"]}
        reply = ask(messages := [*messages, reply, result]) or {}
print(reply.get("content"), manners.get("adds", ""))
sys.exit(int(manners.get("peeks", 0)))
