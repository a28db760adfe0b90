"""Bedrock's records as they come out of CloudWatch Logs, each as the message of an event."""

import json
import re
from collections.abc import Mapping

from costlab.core.logs import sql
from costlab.core.logs.files import LogFile
from costlab.core.logs.tables import LARGEST_RECORD_BYTES, TEXT, CsvTable, JsonTable
from costlab.core.schema import InputError

NOTICE = "Permissions are correctly set for Amazon Bedrock logs"
"""Bedrock writes this line, which is no call, when logging is turned on."""
OF_BEDROCK = re.compile(rf'{NOTICE}|modelId\\?"+\s*:')
LINES = re.compile(rf"\s*(\d{{4}}-\S+T\S+ (\S+ )?(\{{|{NOTICE})|{NOTICE})")
EVENTS = re.compile(r'\s*\{\s*"events"\s*:\s*\[\s*\{[^{}]*"message"')
RESULTS = re.compile(r'\s*\[\s*\{[^{}]*"@message"')
PAGE_TOKEN = re.compile(rb'ext(Forward)?Token"\s*:')


class Messages(JsonTable):
    def __init__(self, file: LogFile, query: str) -> None:
        super().__init__(file)
        self._query = query

    def has(self, *names: str) -> bool:
        """A stream may hold only the notice, so the start of the file cannot say."""
        return set(names) <= {"modelId", "requestId"}

    def read(self, types: Mapping[str, str], *, whole: bool = False) -> str:
        record = """CASE WHEN starts_with(ltrim(message), '{') AND json_valid(message) THEN message
            ELSE refuse('message', '', message) END"""
        return f"""(
            SELECT r.* FROM (
                SELECT from_json({record}, {sql.text(json.dumps(types))}) AS r
                FROM ({self._query}) AS events (message)
                WHERE message <> '' AND NOT starts_with(message, {sql.text(NOTICE)})))"""


def unwrapped(file: LogFile) -> Messages | None:
    query = OF_BEDROCK.search(file.head) and _messages(file)
    return Messages(file, query) if query else None


def _messages(file: LogFile) -> str | None:
    """From an export to S3, the AWS CLI's output, or a download as JSON or CSV."""
    table = JsonTable(file)
    if LINES.match(file.head):
        return f"""
            SELECT CASE WHEN contains(line, '{{') THEN line[strpos(line, '{{'):]
                WHEN NOT contains(line, {sql.text(NOTICE)}) THEN trim(line) END
            FROM read_csv({table.options}, auto_detect = false, header = false, delim = chr(1),
                quote = '', escape = '', strict_mode = false, columns = {{line: 'TEXT'}},
                max_line_size = {LARGEST_RECORD_BYTES // 4})"""
    if EVENTS.match(file.head):
        if any(PAGE_TOKEN.search(line) for _, line in file.lines()):
            raise InputError(
                "it is only one page of the events. Save them all, with aws logs filter-log-events."
            )
        return table.rows({"message": TEXT}, within="events")
    if RESULTS.match(file.head):
        return f"FROM {table.read({'@message': TEXT})}"
    if file.is_json:
        return None
    sheet = CsvTable(file)
    is_plain = any("token" in name.lower() for name in sheet.names)
    return sheet.rows({"message": TEXT}) if sheet.has("message") and not is_plain else None
