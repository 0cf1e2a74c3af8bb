"""The kinds of name in a scenario file, where a number is a name too."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from robots.behaviour import row_id
from robots.files.specs import one_or_many


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


_NAME_OR_NUMBER = WithJsonSchema({"type": ["string", "number"]})
RowId = Annotated[str, BeforeValidator(row_id), _NAME_OR_NUMBER]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_number_as_text), _NAME_OR_NUMBER]
Names = Annotated[tuple[Name, ...], one_or_many()]
