"""JSON Schemas for editors, made from the models that check the files."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from robots.behaviour.ops import BUILT_IN
from robots.scenario.spec import RowSpec, ScenarioSpec

_FILLED_AT_LOAD = {"type": "string", "pattern": r"\$\{?(vars|env)\."}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        # An editor would insert a default in its parsed form, which is not always how it is written.
        return self.generate_inner(schema["schema"])


def _schema(kind: Any) -> dict[str, Any]:
    return {
        "$schema": _ForEditors.schema_dialect,
        **TypeAdapter(kind).json_schema(schema_generator=_ForEditors),
    }


def scenario_schema() -> dict[str, Any]:
    schema = _schema(ScenarioSpec)
    for model in (schema, *schema["$defs"].values()):
        for name, written in model.get("properties", {}).items():
            about = {"description": written.pop("description")} if "description" in written else {}
            model["properties"][name] = {**about, "anyOf": [written, _FILLED_AT_LOAD]}
    return schema


def table_schema() -> dict[str, Any]:
    schema = _schema(list[RowSpec])
    schema["$defs"][RowSpec.__name__]["properties"]["op"]["examples"] = list(BUILT_IN)
    return schema
