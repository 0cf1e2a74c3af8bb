"""What the checks at load can learn of a protobuf field."""

from robots.wire.field_types import DeclaredField
from tests.wire.helpers import header


def test_the_declared_type_of_a_protobuf_field(with_protos):
    declared = with_protos(header=header("id u8"), messages={"ids.KnockRsp": 1})
    assert declared.field_type("receive", "ids.KnockRsp", "own") == DeclaredField(
        "integer", 32, True, "int32"
    )
    assert 'Did you mean "own"?' in declared.field_type("receive", "ids.KnockRsp", "onw").text
    assert declared.field_type("receive", "Nothing", "own") is None
