"""Bedrock's records as they come out of CloudWatch Logs, each as the message of an event."""

import json
import re
from collections.abc import Mapping

from costlab.core.logs import sql
from costlab.core.logs.files import LogFile
from costlab.core.logs.tables import LARGEST_RECORD_BYTES, TEXT, JsonTable
from costlab.core.schema import InputError

NOTICE = "Permissions are correctly set for Amazon Bedrock logs"
"""Bedrock writes this line, which is no call, when logging is turned on."""
SIGNS = re.compile(rf'{NOTICE}|modelId\\?"+\s*:')
WRAPPINGS = {
    "lines": rf"(\d{{4}}-\S+T\S+ )+(\S+ )?(\{{|{NOTICE})|{NOTICE}",
    "events": r'\{\s*"events"\s*:\s*\[\s*\{[^{}]*"message"',
    "results": r'\[\s*\{[^{}]*"@message"',
    "sheet": r"(@\w+,|timestamp,)*@?message(,@\w+|,logStreamName)*\r?\n",
}
"""How each starts: an export to S3, the AWS CLI's output, and downloads as JSON or CSV."""
PAGE_TOKEN = re.compile(rb'ext(Forward)?Token"\s*:')


class Messages(JsonTable):
    def __init__(self, file: LogFile, wrapping: str) -> None:
        super().__init__(file)
        self._wrapping = wrapping

    def has(self, *names: str) -> bool:
        """A stream may hold only the notice, so the start of the file cannot say."""
        return set(names) <= {"modelId", "requestId"}

    def read(self, types: Mapping[str, str], *, whole: bool = False) -> str:
        record = """CASE WHEN starts_with(message, '{') AND json_valid(message) THEN message
            ELSE refuse('message', '', message) END"""
        return f"""(
            SELECT r.* FROM (
                SELECT from_json({record}, {sql.text(json.dumps(types))}) AS r
                FROM ({self._messages()})
                WHERE message <> '' AND NOT starts_with(message, {sql.text(NOTICE)})))"""

    def _messages(self) -> str:
        csv = f"{self._options}, max_line_size = {LARGEST_RECORD_BYTES // 4}"
        match self._wrapping:
            case "lines":
                return f"""
                    SELECT CASE WHEN contains(line, '{{') THEN line[strpos(line, '{{'):]
                        WHEN NOT contains(line, {sql.text(NOTICE)}) THEN trim(line) END AS message
                    FROM read_csv({csv}, auto_detect = false, header = false, delim = chr(1),
                        quote = '', escape = '', strict_mode = false, columns = {{line: 'TEXT'}})"""
            case "sheet":
                return f"""
                    SELECT COLUMNS('^@?message$') AS message FROM read_csv({csv}, header = true,
                        delim = ',', quote = '"', escape = '"', all_varchar = true)"""
            case "results":
                return f'SELECT "@message" AS message FROM {super().read({"@message": TEXT})}'
        if any(PAGE_TOKEN.search(line) for _, line in self.file.lines()):
            raise InputError(
                "it is only one page of the events. Save them all, with aws logs filter-log-events."
            )
        whole = super().read({"events": "STRUCT(message VARCHAR)[]"}, whole=True)
        return f"SELECT unnest(events).message AS message FROM {whole}"


def unwrapped(file: LogFile) -> Messages | None:
    head = file.head.lstrip()
    wrapping = next((name for name, start in WRAPPINGS.items() if re.match(start, head)), None)
    return Messages(file, wrapping) if wrapping and SIGNS.search(head) else None
