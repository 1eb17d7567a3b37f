"""An export is not written over edits that are nowhere else."""

import pytest

import tocai


@pytest.mark.parametrize("name", ["out.eaf", "out.csv", "out.otio"])
def test_an_edited_export_is_not_written_over_until_it_is_added(cli, tmp_path, name):
    (tmp_path / "log.csv").write_text("start,end,label,text\n1,2,scene,Harbour\n2,5,scene,Market\n")
    cli("add", "log.csv")
    cli("export", "log", "-o", name)
    cli("edit", "log", "--set", "title=Coast")
    cli("export", "log", "-o", name)
    edited = (path := tmp_path / name).read_text().replace("Market", "Fair")
    path.write_text(edited)
    assert "add it first" in cli("export", "log", "-o", name, status=1).err
    assert path.read_text() == edited and "Fair" not in cli("show", "log").out
    cli("add", name)
    cli("export", "log", "-o", name)
    assert "Fair" in path.read_text() != edited


def test_nor_are_edits_that_clash_or_are_of_another_programme(cli, tmp_path):
    for name in ("log", "other"):
        (tmp_path / f"{name}.csv").write_text(f"start,end,label,text\n1,2,scene,{name}\n2,5,scene,Market\n")
        cli("add", f"{name}.csv")
    for name in ("ana", "bob"):
        cli("export", "log", "-o", path := tmp_path / f"{name}.eaf")
        path.write_text(path.read_text().replace("Market", name))
    cli("add", "ana.eaf")
    for id in ("log", "other"):
        assert "add it first" in cli("export", id, "-o", "bob.eaf", status=1).err


@pytest.mark.parametrize(
    ("options", "name"), [(("--to", "eaf", "-o", "all"), "all/log.eaf"), (("-o", "all.csv"), "all.csv")]
)
def test_nor_does_an_export_of_everything_write_over_edits(cli, tmp_path, options, name):
    (tmp_path / "log.csv").write_text("start,end,label,text\n1,2,scene,Harbour\n2,5,scene,Market\n")
    cli("add", "log.csv")
    for title in ("Coast", "Market"):
        cli("edit", "log", "--set", f"title={title}")
        cli("export", "--all", *options)
    (path := tmp_path / name).write_text(edited := (tmp_path / name).read_text().replace("Market", "Fair"))
    assert "add it first" in cli("export", "--all", *options, status=1).err
    assert path.read_text() == edited
    cli("add", name)
    cli("export", "--all", *options)


def test_a_row_with_a_bad_cell_is_unsaved_work_whatever_would_be_written(cli, tmp_path):
    (tmp_path / "sheet.csv").write_text("Item No,Title,Duration\nA1,One,0:01:00\nA2,Two,\n")
    cli("add", "sheet.csv")
    cli("export", "--all", "-o", path := tmp_path / "all.csv")
    path.write_text(path.read_text().replace("00:01:00", "banana"))
    for which in ("--all", "a1"):
        assert "add it first" in cli("export", which, "-o", path, status=1).err


def test_shots_that_are_found_again_keep_their_scenes_and_their_export_is_no_edit(cli, match_archive):
    def parents():
        with tocai.Archive(match_archive) as archive:
            return [shot.parent for shot in archive.description("match").of_kind("shot")]

    before = parents()
    cli("export", "match", "-o", "match.csv")
    with tocai.Archive(match_archive) as archive:
        archive.add(archive.media.original("match"), again=True, only=["shots"])
    assert parents() == before and all(before)
    cli("export", "match", "-o", "match.csv")
