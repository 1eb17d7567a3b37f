"""An answer's rows as a reply."""

from typing import Any

from fastapi import Response

from tocai.api.notation import rows_as_csv
from tocai.api.querying import Answer

OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


def truncation(answer: Answer) -> dict[str, str]:
    return {"X-Tocai-Truncated": "true"} if answer.truncated else {}


def csv_reply(answer: Answer) -> Response:
    return Response(rows_as_csv(answer.columns, answer), headers=truncation(answer), media_type="text/csv")
