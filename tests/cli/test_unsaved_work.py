"""An export is not written over edits that are nowhere else."""

import pytest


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
