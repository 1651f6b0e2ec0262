"""Typer takes one parameter for each option. Here a dataclass of options can be one parameter."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees a group's fields in its place, and the command gets the filled dataclass."""
    groups = {}
    flat: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            groups[parameter.name] = group
            flat += signature(group).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def run(**values: object) -> None:
        filled = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**values, **filled)

    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    return run
