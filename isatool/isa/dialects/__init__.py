"""One parser for each syntax. A new one is a module that defines a `Dialect`, and a line here."""

from isatool.isa.dialects import amdgcn, iga, mesa_classic, mesa_dotted, sass

DIALECTS = (
    mesa_classic.DIALECT,
    mesa_dotted.DIALECT,
    iga.DIALECT,
    sass.DIALECT,
    amdgcn.DIALECT,
)

VOCABULARIES = {dialect.name: dialect.vocabulary for dialect in DIALECTS}
