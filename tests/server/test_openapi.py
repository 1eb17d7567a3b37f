import subprocess
import sys

import jsonschema
import pytest

import tocai
from tests.server.serving import TOKEN, client_of
from tocai.server.app import create_app
from tocai.server.settings import ServerSettings

COMMAND = """
import schemathesis, schemathesis.cli
schemathesis.serializer.alias("application/sparql-query", "text/plain")
schemathesis.cli.schemathesis()
"""


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    with tocai.Archive(tmp_path_factory.mktemp("described")) as archive:
        return create_app(archive, ServerSettings(token=TOKEN)).openapi()


def examples_of(schema, models):
    if "$ref" in schema:
        return models[schema["$ref"].rpartition("/")[2]].get("examples", [])
    if "items" in schema:
        return [[example] for example in examples_of(schema["items"], models)]
    return [example for each in schema.get("anyOf", ()) for example in examples_of(each, models)]


def test_every_body_and_answer_has_a_schema_and_in_json_an_example_that_fits_it(described):
    """A new model or call needs a line in `server/examples.json`."""
    components, lacking = described["components"], []
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            for message in (operation.get("requestBody", {}), *operation["responses"].values()):
                for media_type, content in message.get("content", {}).items():
                    schema = content["schema"]
                    own = [content["example"]] if "example" in content else []
                    examples = own or examples_of(schema, components["schemas"])
                    for example in examples:
                        jsonschema.Draft202012Validator(schema | {"components": components}).validate(example)
                    if media_type == "application/json" and not examples:
                        lacking.append((method, path, schema))
    assert lacking == []


def test_schemathesis_finds_no_server_error(match_archive, tmp_path):
    # Real ids, or nearly every request would stop at a 404. Removal would do the same to the rest.
    (tmp_path / "schemathesis.toml").write_text(
        '[parameters]\n"path.id" = "match"\n"path.segment" = "s2"\n'
        '"path.name" = "goals-with-loudness-peaks"\n'
        '"header.If-Match" = "*"\n'
    )
    with client_of(match_archive) as client:
        result = subprocess.run(
            [
                *(sys.executable, "-c", COMMAND),
                *("run", f"{client.base_url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
                *("--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"),
                *("--phases", "examples,fuzzing", "--max-examples", "8", "--seed", "1"),
                *("--exclude-name", "DELETE /api/descriptions/{id}", "--suppress-health-check", "all"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
