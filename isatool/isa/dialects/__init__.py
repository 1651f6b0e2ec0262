"""One parser for each syntax. A new one is a module that defines a `Dialect`, and its name here."""

from importlib import import_module

from isatool.isa.dialect import Dialect

_MODULES = ("mesa_classic", "mesa_dotted", "iga", "sass", "amdgcn")

DIALECTS: tuple[Dialect, ...] = tuple(import_module(f"{__name__}.{name}").DIALECT for name in _MODULES)
VOCABULARIES = {dialect.name: dialect.vocabulary for dialect in DIALECTS}
OPERATIONS = {dialect.name: dialect.operation for dialect in DIALECTS}
