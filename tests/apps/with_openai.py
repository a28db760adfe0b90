"""Uses the official client as it comes."""

import json
import sys
from pathlib import Path

from openai import OpenAI

messages = [
    {"role": "system", "content": Path("prompt.txt").read_text()},
    {"role": "user", "content": json.load(sys.stdin)},
]
reply = OpenAI().chat.completions.create(model="m", max_completion_tokens=100, messages=messages)
print(reply.choices[0].message.content)
