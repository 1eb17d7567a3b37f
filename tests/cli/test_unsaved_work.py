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
