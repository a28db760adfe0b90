import csv
import gzip
import io
import json

import pytest

from costlab.core.schema import InputError
from tests.costlab.logs.test_formats import AT, DETAILS, invocation

NOTICE = "Permissions are correctly set for Amazon Bedrock logs."
CACHED = {"cacheWriteInputTokenCount": 1000, "cacheReadInputTokenCount": 7}
RECORDS = [
    invocation(DETAILS | {"text": 'a "b", {c}; d|e\né'}, id=str(n), **CACHED) for n in range(3)
]


def sheet(header, messages, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *([AT, message] for message in messages)])
    return text.getvalue()


def events(messages, **more):
    each = [{"logStreamName": "s", "timestamp": 1, "message": message} for message in messages]
    return json.dumps({"events": each, "searchedLogStreams": [], **more}, indent=4)


def results(messages, parse):
    each = [json.loads(m) if parse and m.endswith('"}}}') else m for m in messages]
    return json.dumps([{"@timestamp": AT, "@message": message} for message in each], indent=4)


WRAPPINGS = {
    "export": lambda each: "".join(f"2027-01-02T10:00:00.000Z {m}\n" for m in each),
    "gzip": lambda each: gzip.compress("".join(f"{AT} {m}\r\n\r\n" for m in each).encode()),
    "tail": lambda each: "".join(f"{AT} aws/bedrock/modelinvocations {m}\n" for m in each),
    "bare": lambda each: "\n".join(each),
    "cli": events,
    "insights": lambda each: results(each, parse=True),
    "insights-text": lambda each: results(each, parse=False),
    "insights-csv": lambda each: sheet(["@timestamp", "@message"], each),
    "console-csv": lambda each: sheet(["timestamp", "message"], each),
    "resaved-csv": lambda each: "March\n\n" + sheet(["Timestamp", "Message"], each, delimiter=";"),
}
MESSAGES = [NOTICE, *map(json.dumps, RECORDS)]


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_wrapped_records_read_as_those_delivered_to_s3(read, wrap):
    expected = read(RECORDS[0], *RECORDS[1:])
    assert expected.slices[0].calls == 3
    assert read(wrap(MESSAGES)) == expected


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize("stray", ["START RequestId: 1", MESSAGES[1][:90]], ids=["text", "cut"])
def test_any_other_message_is_refused(read, wrap, stray):
    with pytest.raises(InputError, match="a message is cut off, or is not one of Bedrock's"):
        read(wrap([*MESSAGES, stray]))


@pytest.mark.parametrize("token", ["nextToken", "NextToken", "nextForwardToken"])
def test_one_page_of_events_is_not_taken_for_the_whole(read, token):
    with pytest.raises(InputError, match="only one page"):
        read(events(MESSAGES, **{token: "more"}))


def test_a_plain_log_with_a_message_column_stays_plain(read):
    log = f'timestamp,model,input_tokens,output_tokens,message\n{AT},m,5,1,"{{""modelId"": 1}}"\n'
    assert read(log).notes[0].startswith("A plain log")
