"""A kernel's files as syntax trees, with its functions and what each name is declared as."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from isatool.base.registry import language_of
from isatool.case.variant import Variant
from isatool.tuning.syntax.grammar import (
    SHADERS,
    ancestors,
    as_cpp,
    blanked,
    descendants,
    evaluate,
    parse,
    text_of,
)
from isatool.tuning.syntax.preprocessor import Arm, PreprocessedFile, Preprocessor

_DECLARATIONS = (
    "declaration",
    "parameter_declaration",
    "optional_parameter_declaration",
    "field_declaration",
)
_SCOPES = ("compound_statement", "for_statement", "function_definition", "field_declaration_list")
_WRAPPERS = ("init_declarator", "array_declarator", "pointer_declarator", "reference_declarator")
_MOST_DEPTH = 16


class ParsedFile:
    """The offsets of its nodes are those of the file's text."""

    def __init__(self, preprocessed: PreprocessedFile, source: "ParsedSource") -> None:
        self.source = source
        self.preprocessed, self.file, self.code = preprocessed, preprocessed.file, preprocessed.code
        self.parsed_code = preprocessed.kept(Arm.PARSED)
        """It still has the qualifiers and attributes that the tree lacks."""
        bare = re.sub(r"\w+", lambda each: source.unless_qualifier(each[0]), self.parsed_code)
        self._cpp = as_cpp(bare, source.language)
        self.root = parse(self._cpp)

    def lead_of(self, node: Node) -> int:
        """Returns the end of the node before, after which this one's qualifiers and hints come."""
        offset = node.start_byte
        while offset and self._cpp[offset - 1].isspace():
            offset -= 1
        return offset

    def start_of(self, node: Node) -> int:
        """Returns where the node starts, with its qualifiers and attributes."""
        return node.start_byte - len(self.parsed_code[self.lead_of(node) : node.start_byte].lstrip())

    def position(self, node: Node) -> tuple[int, ...]:
        """Positions sort in the order in which a compiler reads the files."""
        return (*self.preprocessed.included_at, node.start_byte)


@dataclass(frozen=True, eq=False)
class Declaration:
    """A variable, a parameter or a member."""

    file: ParsedFile
    node: Node
    declarator: Node
    identifier: Node
    scope: Node

    @cached_property
    def name(self) -> str:
        return text_of(self.identifier)

    @property
    def type(self) -> Node | None:
        return self.node.child_by_field_name("type")

    @cached_property
    def qualifiers(self) -> frozenset[str]:
        """Returns the words before its name, with those of the block or struct that it is a member of.

        Those of every definition of a macro among them are there too.
        """
        first = self.node.child_by_field_name("declarator") or self.node
        code, block = self.file.parsed_code, self.scope.parent if self.is_member else None
        own = code[self.file.lead_of(self.node) : first.start_byte].partition("{")[0]
        outer = code[self.file.lead_of(block) : self.scope.start_byte] if block else ""
        inner = code[self.declarator.start_byte : self.identifier.start_byte]
        text = f"{outer} {own} {inner}"
        words = {*re.findall(r"\w+", text), *self.file.source.preprocessor.words_behind(text)}
        return frozenset(word.strip("_") for word in words)

    @property
    def wrappers(self) -> list[Node]:
        """Returns the declarators that make it an array, a pointer or a reference, the innermost first."""
        found = []
        for node in ancestors(self.identifier):
            if node == self.node:
                break
            found += [node] * (node.type != "init_declarator")
        return found

    @property
    def value(self) -> Node | None:
        return self.declarator.child_by_field_name("value")

    @property
    def is_member(self) -> bool:
        return self.scope.type == "field_declaration_list"

    @property
    def is_local(self) -> bool:
        return self.scope.type in _SCOPES and not self.is_member


@dataclass(frozen=True, eq=False)
class Function:
    file: ParsedFile
    node: Node
    name: str
    body: Node

    @property
    def indent_step(self) -> str:
        """Returns what its first statement is indented by."""
        return (
            next((self.file.file.indent_at(each.start_byte) for each in self.body.named_children), "") or "  "
        )


class ParsedSource:
    def __init__(self, variant: Variant) -> None:
        self.language = language_of(variant.path).title
        self.preprocessor = Preprocessor(variant)
        expansions = {name: self.preprocessor.expanded(name) for name in self.preprocessor.macros}
        self._qualifiers = {
            name for name, text in expansions.items() if not as_cpp(text, self.language).strip()
        }
        self.files = [ParsedFile(each, self) for each in self.preprocessor.files.values()]
        """The kernel's own file is the first."""
        self.functions = [each for file in self.files for each in _functions(file)]
        self.declarations = [each for file in self.files for each in _declarations(file)]
        self._named: dict[str, list[Declaration]] = {}
        for each in self.declarations:
            self._named.setdefault(each.name, []).append(each)

    def unless_qualifier(self, word: str) -> str:
        """Blanks a macro that stands for nothing but qualifiers and attributes."""
        return blanked(word) if word in self._qualifiers else word

    def named(self, name: str) -> list[Declaration]:
        return self._named.get(name, [])

    def resolve(self, name: str, file: ParsedFile, offset: int) -> Declaration | None:
        """Returns what the name stands for at that place, or None if that is not sure."""
        local = [
            each
            for each in self.named(name)
            if each.is_local
            and each.file is file
            and each.identifier.start_byte <= offset < each.scope.end_byte
        ]
        if local:
            return max(local, key=lambda each: each.identifier.start_byte)
        found = [each for each in self.named(name) if not each.is_local and self._is_global(each)]
        return found[0] if len(found) == 1 else None

    def parameters(self, function: Function) -> list[Declaration]:
        return [each for each in self.declarations if each.scope == function.node]

    def type_name(self, declaration: Declaration) -> str:
        return " ".join(self.preprocessor.expanded(text_of(declaration.type)).split())

    def constant(
        self, expression: str, file: ParsedFile, offset: int, known: dict[str, int], depth: int = 0
    ) -> int | None:
        """Returns its value in this build. `known` has the values of names, such as a loop's counter."""

        def value_of(name: str) -> int | None:
            if name in known:
                return known[name]
            found = self.resolve(name, file, offset)
            if (
                not (found and found.value and {"const", "constexpr"} & found.qualifiers)
                or depth > _MOST_DEPTH
            ):
                return None
            return self.constant(text_of(found.value), found.file, found.node.start_byte, known, depth + 1)

        return evaluate(self.preprocessor.expanded(expression), value_of)

    def _is_global(self, declaration: Declaration) -> bool:
        """So is a member of an interface block that has no instance name."""
        if not declaration.is_member:
            return True
        block = declaration.scope.parent
        is_anonymous = bool(block and block.parent and block.parent.type != "declaration")
        is_block = bool({"buffer", "uniform"} & declaration.qualifiers) and is_anonymous
        return self.language in SHADERS and (is_block or "cbuffer" in declaration.qualifiers)


def _functions(file: ParsedFile) -> Iterator[Function]:
    for node in descendants(file.root, "function_definition"):
        declarator = next(descendants(node, "function_declarator"), None)
        if declarator and (body := node.child_by_field_name("body")):
            yield Function(file, node, text_of(declarator.child_by_field_name("declarator")), body)


def _declarations(file: ParsedFile) -> Iterator[Declaration]:
    for node in descendants(file.root, *_DECLARATIONS):
        scope = next((each for each in ancestors(node) if each.type in _SCOPES), file.root)
        if "parameter" in node.type and scope.type != "function_definition":
            # A prototype's parameters are seen nowhere, and a template's in all that it declares.
            outer = node.parent.parent if node.parent else None
            if not (outer and outer.type == "template_declaration"):
                continue
        for declarator in node.children_by_field_name("declarator"):
            inner = declarator
            while inner.type in _WRAPPERS and inner.named_children:
                inner = inner.child_by_field_name("declarator") or inner.named_children[-1]
            if inner.type in ("identifier", "field_identifier"):
                yield Declaration(file, node, declarator, inner, scope)
