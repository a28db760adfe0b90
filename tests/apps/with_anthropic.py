"""Uses the official client as it comes, and streams."""

import json
import sys
from pathlib import Path

from anthropic import Anthropic

with Anthropic().messages.stream(
    model="m",
    max_tokens=100,
    system=Path("prompt.txt").read_text(),
    messages=[{"role": "user", "content": json.load(sys.stdin)}],
) as stream:
    for text in stream.text_stream:
        print(text, end="")
