from functools import partial
from pathlib import Path

import pytest

from robots.wire.proto_files import ProtoFiles
from tests.wire.helpers import protocol


@pytest.fixture(scope="session")
def with_protos(tmp_path_factory):
    """Declares a protocol with all of `protos/`, which is compiled once."""
    compiled = tmp_path_factory.mktemp("protos") / "all.pb"
    compiled.write_bytes(ProtoFiles(Path(__file__).parent, ["protos"], [], print).descriptor_set)
    return partial(protocol, body="protobuf", proto=str(compiled))
