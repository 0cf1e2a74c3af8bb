"""Where the files of a named scenario go in the new project.

They keep their places among each other, so that imports still work. If some are outside the scenario's
folder, the project stands for the nearest folder that holds them all, and the settings' paths change.
"""

from os.path import abspath, commonpath, relpath
from pathlib import Path
from typing import Any

_PATH_KEYS = {"proto", "proto_paths", "messages", "ca", "cert", "key"}
# These hold the game's own names, which may be the same words.
_DATA_KEYS = {"layouts", "records", "constants", "types", "replies", "fields", "socketio", "websocket"}


class ProjectFiles:
    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._folder = folder
        self._root = commonpath([_absolute(each) for each in (folder, *(file.parent for file in files))])
        self.files = {self._place(file): _absolute(file) for file in files}

    def _place(self, path: Path) -> str:
        return Path(relpath(_absolute(path), self._root)).as_posix()

    def name_of(self, written: str) -> str:
        return written if "$" in written else self._place(self._folder / written)

    def settings(self, value: Any, key: str = "") -> Any:
        if key in _DATA_KEYS or (key == "messages" and not isinstance(value, str)):
            return value
        if isinstance(value, dict):
            return {name: self.settings(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.settings(item, key) for item in value]
        return self.name_of(value) if key in _PATH_KEYS and isinstance(value, str) else value

    def encoding(self, written: Any) -> Any:
        """An encoding for a file that the project lacks would be a mistake."""
        tables = [name for name in self.files if name.endswith(".csv")]
        if isinstance(written, dict):
            return {
                self.name_of(name): each for name, each in written.items() if self.name_of(name) in tables
            }
        return written if tables else None


def _absolute(path: Path) -> Path:
    # Not resolved: a file reached through a link must keep its place beside the scenario.
    return Path(abspath(path))  # noqa: PTH100
