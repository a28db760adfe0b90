"""Opt-in: a real model behind llama.cpp. Run it with -s to see the counters."""

import os

import pytest

from costlab.core.receipt import Tally, call_as_json
from costlab.providers.config import Endpoint
from costlab.providers.live import LiveSource, Provider
from shopbot.engine.agent import answer
from tests.services import llama_server

MODEL = os.environ.get("COSTLAB_LLAMA_MODEL")


@pytest.mark.skipif(not MODEL, reason="COSTLAB_LLAMA_MODEL does not name a GGUF file")
@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_the_shipped_release_breaks_a_real_cache(api, dossier, ledger, tmp_path):
    last_call = {}
    for name, release in {"healthy": dossier.healthy, "shipped": dossier.shipped}.items():
        with llama_server(MODEL) as url:
            settings = {"url": f"{url}/v1", "free": True, "timeout_seconds": 300}
            provider = Provider("llama", Endpoint(api=api, model="local", **settings), tmp_path)
            traces = [
                answer(
                    dossier.world,
                    release,
                    LiveSource(provider, ledger),
                    q.customer,
                    q.text,
                    at=n * 60,
                )
                for n, q in enumerate(dossier.scene_questions)
            ]
        assert [trace.failure for trace in traces] == [None, None]
        calls = [call for trace in traces for call in trace.calls]
        assert Tally(calls).total == 0
        assert all(call.request_id and call.usage.output > 0 for call in calls)
        print(api, name, *map(call_as_json, calls), sep="\n  ")
        last_call[name] = calls[-1].usage
    assert last_call["healthy"].cache_read > last_call["shipped"].cache_read + 500
