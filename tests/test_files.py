from pathlib import Path

import pytest

from derive import DeriveError
from derive.files import read_text, write_atomically


def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    target = tmp_path / "model.json"
    target.write_text("old")

    def interrupted(path, data):
        path.write_text("ne")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(target, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_atomically(link, "λ")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == ("λ".encode(), 0o600)


def test_reading_drops_a_byte_order_mark_and_windows_line_ends(tmp_path):
    (tmp_path / "loss.tex").write_bytes(b"\xef\xbb\xbfa\r\nb")
    assert read_text(tmp_path / "loss.tex") == "a\nb"


def test_failures_name_the_file(tmp_path):
    (tmp_path / "binary").write_bytes(b"\xff")
    with pytest.raises(DeriveError, match="binary: it is not UTF-8"):
        read_text(tmp_path / "binary")
    with pytest.raises(DeriveError, match=r"cannot read .*missing"):
        read_text(tmp_path / "missing")
    with pytest.raises(DeriveError, match=r"cannot write .*missing"):
        write_atomically(tmp_path / "missing" / "out", "")
