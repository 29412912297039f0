"""A pass's options, read from text by the types of its dataclass fields."""

from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass, fields
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.base import Pass
from mlir_memopt.pipeline.spelling import did_you_mean
from mlir_memopt.pipeline.text import Invocation, split_options

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Option:
    name: str
    field: str
    type: Any
    default: Any
    help: str
    custom_parse: Callable[[str], Any] | None

    @property
    def choices(self) -> dict[str, Any]:
        is_literal = get_origin(self.type) is Literal
        return {str(choice): choice for choice in get_args(self.type)} if is_literal else {}

    def parse(self, text: str | None) -> Any:
        """The value that `text` stands for. Raises `ValueError` or `MemoptError`."""
        if self.type is bool and not self.custom_parse:
            return text is None or parse_bool(text)
        if text is None:
            raise ValueError(f"it needs a value, as in {self.name}=...")
        if self.custom_parse:
            return self.custom_parse(text)
        if self.choices:
            if text not in self.choices:
                listed = ", ".join(self.choices)
                raise ValueError(
                    f"'{text}' is not one of {listed}{did_you_mean(text, self.choices)}"
                )
            return self.choices[text]
        if self.type not in (int, float, str):
            raise ValueError("its declaration needs a `parse` function for it to be set from text")
        try:
            return self.type(text)
        except ValueError:
            expected = "an integer" if self.type is int else "a number"
            raise ValueError(f"'{text}' is not {expected}") from None


def parse_bool(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError(f"'{text}' is neither true nor false")
    return _BOOLEANS[text.lower()]


def options_of(pass_class: type[Pass]) -> Iterator[Option]:
    types = get_type_hints(pass_class)
    for field in fields(pass_class):
        if field.init:
            yield Option(
                name=field.name.replace("_", "-"),
                field=field.name,
                type=_without_none(types[field.name]),
                default=None if field.default is MISSING else field.default,
                help=field.metadata.get("help", ""),
                custom_parse=field.metadata.get("parse"),
            )


def configure(pass_class: type[Pass], invocation: Invocation) -> Pass:
    """The pass with the options that `invocation` gives it."""
    options = {option.name: option for option in options_of(pass_class)}
    values = {}
    for key, text in split_options(invocation.options):
        if key not in options:
            raise unknown_option(invocation.name, key, list(options))
        try:
            values[options[key].field] = options[key].parse(text)
        except (ValueError, MemoptError) as error:
            reason = error.diagnostic.message if isinstance(error, MemoptError) else error
            raise MemoptError(f"option '{key}' of '{invocation.name}': {reason}") from None
    try:
        return pass_class(**values)
    except (TypeError, ValueError) as error:
        raise MemoptError(f"invalid options for '{invocation.name}': {error}") from None


def unknown_option(pass_name: str, key: str, known: list[str]) -> MemoptError:
    advice = did_you_mean(key, known) or (f"; it has {', '.join(known)}" if known else "")
    return MemoptError(f"'{pass_name}' has no option '{key}'{advice}")


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return members[0]
    return annotation
