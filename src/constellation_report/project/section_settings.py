"""The base of every group of settings."""

from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class SectionSettings(BaseModel):
    """Validated settings.

    Settings files are read with every scalar as text, so that class names such as `no` and `01`
    stay as typed. A field's type turns its text into a number or a flag.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    alternatives: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Groups of keys that exclude each other. A comparison's choice displaces the project's."""

    @field_validator("*", mode="before")
    @classmethod
    def _keyword_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        choices = get_args(cls.model_fields[info.field_name or ""].annotation)
        keywords = (*choices, *(word for choice in choices for word in get_args(choice)))
        return value.lower() if isinstance(value, str) and value.lower() in keywords else value


def as_list(value: Any) -> Any:
    """One value, where a list is expected, is a list of one."""
    return [value] if isinstance(value, str | int | float) else value
