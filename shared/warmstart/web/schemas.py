"""JSON Schemas of the types that the services parse and send, as the specs hold them."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias, TypeVar

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core.core_schema import TaggedUnionSchema, TypedDictSchema
from typing_extensions import get_original_bases, is_typeddict

Json: TypeAlias = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)

_DESCRIBED = ConfigDict(use_attribute_docstrings=True)


class Dialect(GenerateJsonSchema):
    """JSON Schema 2020-12."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # It would only repeat the field's name.

    def tagged_union_schema(self, schema: TaggedUnionSchema) -> Json:
        """A tag is required to choose among the types, even where each has a default for it."""
        tag = schema["discriminator"]
        return super().tagged_union_schema(schema) | ({} if callable(tag) else {"required": [tag]})

    def typed_dict_schema(self, schema: TypedDictSchema) -> Json:
        """With the descriptions of inherited fields, which pydantic drops."""
        described = super().typed_dict_schema(schema)
        for base in filter(is_typeddict, get_original_bases(schema["cls"])):
            inherited = TypeAdapter(base).json_schema(schema_generator=type(self))
            for name, field in inherited["properties"].items():
                if "description" in field:
                    described["properties"][name]["description"] = field["description"]
        return described


def json_schemas(
    types: Mapping[Key, Any], dialect: type[Dialect] = Dialect
) -> tuple[dict[Key, Json], Json]:
    """The schema of each type, and the `components.schemas` that they refer to."""
    mode: JsonSchemaMode = "validation"
    # A TypedDict takes a config only from what holds it, so each type is put in a list.
    lists = [
        (key, mode, TypeAdapter(list[hint], config=_DESCRIBED))  # type: ignore[valid-type]
        for key, hint in types.items()
    ]
    schemas, shared = TypeAdapter.json_schemas(
        lists, ref_template="#/components/schemas/{model}", schema_generator=dialect
    )
    return {key: schema["items"] for (key, _), schema in schemas.items()}, shared["$defs"]
