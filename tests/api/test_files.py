import subprocess
import sys

from tocai.api.files import write_file


def test_a_private_file_stays_private_when_written_again(tmp_path):
    (file := tmp_path / "out.xml").touch(0o600)
    write_file(file, b"new")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o600)


def test_standard_output_sent_to_a_file_is_added_to(tmp_path):
    (log := tmp_path / "log").write_bytes(b"old ")
    with log.open("ab") as stream:
        code = "from tocai.api.files import write_file; write_file('/dev/stdout', b'new')"
        subprocess.run([sys.executable, "-c", code], stdout=stream, check=True)
    assert log.read_bytes() == b"old new"
