"""The OpenAPI description, with what FastAPI cannot tell from the routes, and the page that shows it."""

import json
import re
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse

from tocai.server import admin
from tocai.server.failures import Failure
from tocai.server.guard import is_write

router = APIRouter()

INTRODUCTION = """Descriptions of audio and video: add, question, correct and harvest them.

**The token.** A write needs an editor's token, and so does a read of a server that is not public.
`tocai serve` prints one, and `tocai users add` makes more. Send it in a header:

```
curl -H "Authorization: Bearer $TOCAI_TOKEN" http://127.0.0.1:8000/api/descriptions
```

To try a call on this page, give the token to **Authorize**. What you try is done to the real archive.

**Corrections** send the description's `ETag` as `If-Match`, and get 412 if somebody has written since.
**Failures** are JSON with an `error` sentence. **Times** are seconds from the start of the programme.
"""
FAILURES: dict[int | str, dict[str, Any]] = {
    401: {"model": Failure, "description": "It needs the header `Authorization: Bearer` with a known token."},
    "4XX": {"model": Failure, "description": "The request is refused; `error` says why."},
    503: {"model": Failure, "description": "A query hit its limit, or a service is away."},
}
_TOKEN = {"type": "http", "scheme": "bearer", "description": "Sent as `Authorization: Bearer TOKEN`."}
_TEXT_SUFFIXES = ("xml", "turtle", "triples", "quads", "trig", "subrip")
_HERE = Path(__file__).parent


@router.get("/docs", include_in_schema=False)
def reference_page() -> Response:
    return FileResponse(_HERE / "static" / "reference.html", headers={"Cache-Control": "no-cache"})


class DescribedApplication(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            self.openapi_schema = _completed(super().openapi())
        return self.openapi_schema


def _completed(description: dict[str, Any]) -> dict[str, Any]:
    """`examples.json` has an example for each model, and for each answer or body that is of no model."""
    examples = json.loads((_HERE / "examples.json").read_bytes())
    description["servers"] = [{"url": ".", "description": "This server"}]  # wherever a proxy mounts it
    description["components"]["securitySchemes"] = {"token": _TOKEN}
    for name, example in examples["models"].items():
        description["components"]["schemas"][name]["examples"] = [example]
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            # The guard stands before the routes, so FastAPI does not know of the token.
            needs_token = is_write(method.upper(), path) or operation["tags"] == admin.router.tags
            operation["security"] = [{"token": []}, *([] if needs_token else [{}])]
            operation["summary"] = re.split(r"\.(?:\s|$)", operation["description"])[
                0
            ]  # not its function's name
            responses, call = operation["responses"], f"{method.upper()} {path}"
            for status in FAILURES:  # FastAPI gives them the media type of the route's success
                failure = responses[str(status)]
                failure["content"] = {"application/json": next(iter(failure["content"].values()))}
            _complete_content(responses.get("200", {}), examples["answers"].get(call, {}))
            _complete_content(operation.get("requestBody", {}), examples["bodies"].get(call, {}))
    return description


def _complete_content(message: dict[str, Any], examples: dict[str, Any]) -> None:
    for media_type, content in message.get("content", {}).items():
        if not content.get("schema"):
            content["schema"] = _plain_schema(media_type)
        if media_type in examples:
            content["example"] = examples[media_type]


def _plain_schema(media_type: str) -> dict[str, Any]:
    if media_type.partition(";")[0].endswith("json"):
        return {"type": ["object", "array"]}
    is_text = media_type.startswith("text/") or media_type.endswith(_TEXT_SUFFIXES)
    return {"type": "string"} if is_text else {"type": "string", "format": "binary"}
