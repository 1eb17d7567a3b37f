import subprocess
import sys

from tests.server.serving import TOKEN, client_of

COMMAND = """
import schemathesis, schemathesis.cli
schemathesis.serializer.alias("application/sparql-query", "text/plain")
schemathesis.cli.schemathesis()
"""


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
