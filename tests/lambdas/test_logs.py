import json
import logging

from postil.errors import Unavailable
from postil.lambdas.runtime import LogFormat


def test_a_failure_is_logged_as_json_without_what_its_message_quotes():
    try:
        try:
            float("private " + "words")
        except ValueError as error:
            raise Unavailable("S3 refused PutObject.") from error
    except Unavailable as error:
        record = logging.makeLogRecord(
            {"msg": "A message failed", "exc_info": (Unavailable, error, None), "queue": "ocr"}
        )
    line = LogFormat().format(record)
    logged = json.loads(line)
    assert [cause["type"] for cause in logged["causes"]] == ["Unavailable", "ValueError"]
    assert (logged["queue"], logged["causes"][0]["message"]) == ("ocr", "S3 refused PutObject.")
    assert "private words" not in line
