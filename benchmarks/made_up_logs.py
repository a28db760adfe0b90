"""The same invented calls in every log format. DuckDB writes them, so millions are quick."""

from pathlib import Path

import duckdb

BASELINE, CURRENT = "2026-12-01..2026-12-14", "2026-12-15..2026-12-28"
CALLS = """
SELECT i, TIMESTAMP '2026-12-01' + to_milliseconds((i * 28 * 86400000::DOUBLE /
    {count})::BIGINT) AS t,
    strftime(t, '%Y-%m-%dT%H:%M:%S.%gZ') AS iso, i >= {count} / 2 AS late,
    CASE WHEN hash(i, 1) % 10 < 3 + 4 * late::INT THEN 'claude-opus-4-6' ELSE
        'claude-haiku-4-5' END AS model,
    (200 + hash(i, 2) % (1500 + 2000 * late::INT))::INT AS fresh, (hash(i, 3) % 400 + 20)::INT
        AS output,
    CASE WHEN hash(i, 4) % 10 < 8 - 5 * late::INT THEN 4200 ELSE 0 END AS read, 0 AS write,
    left(md5((i // 4)::VARCHAR), 12) AS chat, left(md5(i::VARCHAR || 'r'), 16) AS id,
    1 + (hash(i, 5) % 20 = 0)::INT AS attempt
FROM range({count}) r(i)"""
PLAIN = """iso AS timestamp, model, fresh AS input_tokens, output AS output_tokens,
    read AS cache_read_tokens, write AS cache_write_tokens, chat AS conversation_id, attempt,
    id AS request_id"""
USAGE = """{input_tokens: fresh, output_tokens: output, cache_read_input_tokens: read,
    cache_creation_input_tokens: write}"""
ATTRIBUTES = ", ".join(
    f"{{key: 'gen_ai.{key}', value: to_json({{{kind}Value: ({value})::VARCHAR}})}}"
    for key, kind, value in [
        ("request.model", "string", "model"),
        ("conversation.id", "string", "chat"),
        ("usage.input_tokens", "int", "fresh + read"),
        ("usage.output_tokens", "int", "output"),
        ("usage.cache_read.input_tokens", "int", "read"),
        ("usage.cache_write.input_tokens", "int", "write"),
    ]
)
SELECTS = {
    "claude-code.jsonl": f"""'assistant' AS type, iso AS timestamp, chat AS sessionId,
        {{id: id, model: model, stop_reason: 'end_turn', usage: {USAGE}}} AS message""",
    "plain.csv": PLAIN,
    "plain.csv.gz": PLAIN,
    "spreadsheet.csv": PLAIN.replace("iso AS", "strftime(t, '%d/%m/%Y %H:%M:%S') AS"),
    "plain.jsonl": PLAIN,
    "plain.parquet": PLAIN.replace("iso AS", "t AS"),
    "bedrock.jsonl": """'ModelInvocationLog' AS schemaType, iso AS timestamp, id AS requestId,
        'global.anthropic.' || model || CASE WHEN model LIKE '%haiku%' THEN '-20251001-v1:0'
            ELSE '-v1' END AS modelId,
        {conversation_id: chat} AS requestMetadata, {outputTokenCount: output} AS output,
        {inputTokenCount: fresh, cacheReadInputTokenCount: read, cacheWriteInputTokenCount:
            write} AS input""",
    "litellm.jsonl": """id AS request_id, 'acompletion' AS call_type, model, iso AS startTime,
        chat AS session_id, 0 AS spend, fresh + read AS prompt_tokens, output AS completion_tokens,
        {usage_object: {cache_read_input_tokens: read, cache_creation_input_tokens: write}} AS
            metadata""",
    "langfuse.jsonl": """id, chat AS traceId, 'GENERATION' AS type, iso AS startTime, model,
        {input: fresh, output: output, input_cache_read: read, input_cache_creation: write,
            total: fresh + output + read} AS usageDetails""",
    "otel.jsonl": f"""[{{scopeSpans: [{{spans: [{{traceId: chat, spanId: id, parentSpanId: chat,
        startTimeUnixNano: epoch_ns(t)::VARCHAR, attributes:
            [{ATTRIBUTES}]}}]}}]}}] AS resourceSpans""",
}


def write(folder: Path, name: str, count: int) -> Path:
    path = folder / name
    calls = CALLS.format(count=count)
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(f"COPY (SELECT {SELECTS[name]} FROM ({calls})) TO '{path}'")
    return path
