import threading

from robots.files import write_atomic


def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_moment(tmp_path):
    (path := tmp_path / "run.json").write_text("old")
    threading.Timer(0.1, path.open().close).start()
    write_atomic(path, "new")
    assert path.read_text() == "new"
