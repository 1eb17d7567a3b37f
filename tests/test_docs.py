import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import tocai
from tocai.api.demo.programme import render_match
from tocai.cli.main import build_parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ("archivist", "logger", "researcher")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.stem not in GUIDES],
    ids=lambda page: page.name,
)
def test_the_python_examples_run(page, match, match_archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOCAI_ARCHIVE", str(match_archive))
    monkeypatch.setenv("TOCAI_SCHEMAS", str(tmp_path / "schemas"))
    shutil.copy(match.path, "match.mp4")
    goals = [{"kind": "event", "label": "goal", "start": time, "end": time} for time in match.truth.goals]
    Path("goals.json").write_text(json.dumps({"segments": goals}))
    with tocai.Archive() as archive:
        tocai.write(archive.document("match"), "match.xml")
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


def follow(guide):
    """Save its sheets and run its commands and programs, in their order. Only `serve` is left out."""
    page = (ROOT / f"docs/{guide}.md").read_text(encoding="utf-8")
    for name, language, block in re.findall(r"(?:`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", page, re.M | re.S):
        if language == "text":
            Path(name).write_text(block)
        elif language == "python":
            exec(compile(block, guide, "exec"), {})
        for line in block.splitlines() if language == "sh" else ():
            if not line.startswith("tocai serve"):
                assert main(shlex.split(line, comments=True)[1:]) == ("exits with 1" in line), line


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOCAI_ARCHIVE", str(tmp_path / "archive"))


def short_film(name, seed=0):
    Path(name).parent.mkdir(exist_ok=True)
    render_match(name, ["midfield"], size=(160, 90), rate=5, seed=seed)


def test_the_archivists_guide(desk, capsys):
    short_film("tapes/EX_0001.mp4")
    follow("archivist")
    assert "1 ready, 1 not ready, 1 private" in capsys.readouterr().err
    with tocai.Archive() as archive:
        shown = [(entry.title, entry.access) for entry in archive.as_visitor().list()]
        assert shown == [("Weekly news", "public"), ("Oral history", "listed")]


def test_the_loggers_guide(desk, match, match_archive):
    shutil.copy(match.path, "match.mp4")
    follow("logger")
    with tocai.Archive() as archive:
        assert [goal["score"] for goal in archive.ask("goals")] == ["1-0"]
    assert len(list(Path("goals").glob("*.mp4"))) == 1


def test_the_researchers_guide(desk):
    short_film("films/harbour.mp4")
    short_film("films/parade.mp4", seed=1)
    follow("researcher")
    assert "looks away" in Path("deposit/harbour.json").read_text()
    assert sorted(path.name for path in Path().glob("*.png")) == ["films.png", "shot-lengths.png"]


def test_the_citation_names_this_version():
    assert f"\nversion: {tocai.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_the_commands_in_the_examples_parse():
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", " ").splitlines()
    ]
    calls = [re.split(r" [|>] | \[--", line)[0] for line in lines if line.startswith("tocai ")]
    assert len(calls) > 30
    for call in calls:
        if not (call.count("'") % 2 or call.count('"') % 2):  # not a query of several lines
            build_parser().parse_args(shlex.split(call, comments=True)[1:])


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_page_is_listed_and_every_link_leads_somewhere():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    for page in PAGES:
        links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8"))
        for path, anchor in links:
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_every_command_and_variable_is_documented():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    listed = build_parser().format_help().partition("COMMAND\n")[2]
    assert set(re.findall(r"^\| `tocai (\w+)", page, re.MULTILINE)) == set(
        re.findall(r"^    (\w+)", listed, re.MULTILINE)
    )
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r'"(TOCAI_[A-Z_]+)"', source)) == set(
        re.findall(r"^\| `(TOCAI_\w+)`", page, re.MULTILINE)
    )
