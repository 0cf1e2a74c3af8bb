"""Reads recorded traffic from files of any kind, which their first bytes tell apart."""

import filecmp
import stat
from collections.abc import Sequence
from pathlib import Path

import webencodings

from robots.files.disk import MEGABYTE, reading
from robots.files.problems import InputError, Location, Problem
from robots.recording.capture import limits
from robots.recording.capture.capture_format import MAGIC
from robots.recording.capture.capture_reading import read_capture
from robots.recording.capture.collector import Collector, CutShort, Damaged, Full, Loss
from robots.recording.capture.har_reading import read_har
from robots.recording.capture.pcap_files import is_pcap
from robots.recording.capture.pcap_reading import read_pcap
from robots.recording.traffic import Traffic

_SNIFFED_BYTES = 1024
_ARCHIVES = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
}


def read_traffic(paths: Sequence[Path]) -> Traffic:
    """All that the files hold, of any server, in order of time. Never empty. Raises InputError."""
    collector = Collector()
    distinct, notes = _distinct_files(paths)
    for index, path in enumerate(distinct):
        found = len(collector.conversations), len(collector.http)
        try:
            _read_file(path, index, collector)
            collector.check_room()
        except CutShort:
            notes.append(f"{path.name} is cut short, so its last record was left out.")
        except Damaged as error:
            raise InputError.at(Location(path), f"is damaged: {error}") from None
        except Full:
            later = " and the files after it" * (index + 1 < len(distinct))
            limit = f"the limit of {limits.MAX_KEPT_BYTES // MEGABYTE} MB of traffic"
            notes.append(f"Left out the rest of {path.name}{later}, past {limit}.")
            break
        has_chunks = any(each.chunks for each in collector.conversations[found[0] :])
        if len(distinct) > 1 and not has_chunks and len(collector.http) == found[1]:
            notes.append(f"{path.name} holds no traffic that can be read.")
    traffic = collector.traffic()
    traffic.left_out[:0] = notes
    if traffic.conversations or traffic.http:
        return traffic
    if collector.losses[Loss.ENCRYPTED]:
        message = (
            "its traffic is encrypted. Use `sparring record` with a tls:// or wss:// URL: "
            "the client then speaks plainly to the proxy, which speaks TLS to the server."
        )
    else:
        message = " ".join(["holds no TCP, UDP, WebSocket or HTTP traffic to read.", *traffic.left_out])
    raise InputError(Problem(Location(path), message) for path in distinct)


def _distinct_files(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """Checks every file before any is read, which takes long."""
    by_size: dict[int, list[Path]] = {}
    distinct, notes, total = [], [], 0
    for path in paths:
        with reading(path):
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise InputError.at(
                    Location(path), "is not a file. Give a capture, pcap, pcapng or HAR file."
                )
            if not status.st_size:
                raise InputError.at(Location(path), "is empty. Record again.")
            alike = by_size.setdefault(status.st_size, [])
            if any(path.samefile(other) or filecmp.cmp(path, other, shallow=False) for other in alike):
                notes.append(f"{path.name} repeats an earlier file, and was read only once.")
                continue
        alike.append(path)
        distinct.append(path)
        if (total := total + status.st_size) > limits.MAX_FILE_BYTES:
            what = "is larger than" if status.st_size > limits.MAX_FILE_BYTES else "brings the files over"
            message = (
                f"{what} the limit of {limits.MAX_FILE_BYTES // MEGABYTE} MB. "
                "Record a few minutes of play, or keep only the game's port."
            )
            raise InputError.at(Location(path), message)
    return distinct, list(dict.fromkeys(notes))


def _read_file(path: Path, index: int, collector: Collector) -> None:
    with reading(path), path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
        file.seek(0)
        if start.startswith(MAGIC):
            read_capture(file, path, collector)
        elif is_pcap(start):
            read_pcap(file, collector)
        elif webencodings.decode(start, webencodings.UTF8)[0].lstrip().startswith("{"):
            read_har(file, path, f"browser {index + 1}", collector)
        elif archive := next((name for magic, name in _ARCHIVES.items() if start.startswith(magic)), None):
            raise InputError.at(Location(path), f"is a {archive} archive. Unpack it first.")
        else:
            message = "is not a capture of `sparring record`, nor a pcap, pcapng or HAR file."
            raise InputError.at(Location(path), message)
