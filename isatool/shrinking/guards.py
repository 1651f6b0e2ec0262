"""What no cut may take, lest the kernel read undefined values, lose its barriers or never end.

A compiler makes anything of such a kernel, so what it then showed would prove nothing. These rules go by
the text alone, and are no proof. Only emulation is.
"""

from functools import cached_property

from tree_sitter import Node

from isatool.shrinking.domains import Domains
from isatool.shrinking.source import LOOPS, Source, Use, callee_of, contains, names_in, statement_of
from isatool.tuning.syntax.effects import BARRIER
from isatool.tuning.syntax.grammar import ancestors, descendants, part_of, text_of
from isatool.tuning.syntax.source import Declaration


class Guards:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._domains = Domains(source) if source.must_run else None

    def may_remove(self, node: Node) -> bool:
        if self._domains and self._domains.feeds(node):
            return False
        return not self.defined_by(node) and not self._is_barrier(node) and not self._ends_a_loop(node)

    def may_replace(self, node: Node, part: Node) -> bool:
        """True if a branch may give way to one of its arms."""
        if self._domains and (self._domains.feeds(node) or self._domains.depend_on(node)):
            return False
        stores = (self._stores[each] for each in self.defined_by(node))
        return all(any(_within(part, each)) for each in stores) and not self._ends_a_loop(node)

    def may_run_once(self, loop: Node) -> bool:
        """A loop that fills a private array must fill all of it."""
        private = (each for each in self.defined_by(loop) if not self._source.is_local_memory(each))
        return not any(each.wrappers for each in private)

    def may_change(self, expression: Node) -> bool:
        if self._domains and self._domains.depend_on(expression):
            return False
        return not any(contains(each, expression.start_byte) for each in self._fixed)

    def defined_by(self, node: Node) -> set[Declaration]:
        """Returns the variables that get their first values in the node, and are used outside it."""
        return {
            variable
            for variable, stores in self._first_stores.items()
            if any(_within(node, stores))
            and not all(contains(node, each.start) for each in self._source.uses[variable])
        }

    @cached_property
    def nonzero(self) -> set[str]:
        """The names that a divisor or a loop's step is made from."""
        source, names = self._source, set[str]()
        for node in source.nodes("binary_expression", "assignment_expression"):
            if text_of(part_of(node, "operator"))[:1] in "/%":
                names |= names_in(part_of(node, "right"))
        for loop in source.nodes("for_statement"):
            names |= names_in(part_of(part_of(loop, "update"), "right"))
        for variable in reversed(source.parsed.declarations):
            names |= names_in(variable.value) if variable.name in names else set()
        return names

    @cached_property
    def _stores(self) -> dict[Declaration, list[Node]]:
        """The places that can give a variable with no initialiser a value."""
        source, found = self._source, {}
        for variable, uses in source.uses.items():
            if not variable.value and (source.is_local_memory(variable) or source.is_own_storage(variable)):
                stores = [each for each in uses if each.is_store and not _reads_itself(each, variable)]
                # With no assignment, it is a call or a pointer that fills it.
                found[variable] = [each.access for each in stores or uses[:1]]
        return found

    @cached_property
    def _first_stores(self) -> dict[Declaration, list[Node]]:
        """Local memory is other lanes' too, so a compiler assumes nothing of it, and one store is enough."""
        found = {}
        for variable, stores in self._stores.items():
            whole = (at for at, each in enumerate(stores) if _always_sets(each, variable))
            count = 1 if self._source.is_local_memory(variable) else next(whole, len(stores)) + 1
            found[variable] = stores[:count] if variable.is_local else self._with_calls(stores[:count])
        return found

    def _with_calls(self, places: list[Node]) -> list[Node]:
        """Adds the first call that leads to each. A function is defined before those that call it."""
        for function in self._source.parsed.functions:
            if any(_within(function.node, places)):
                places = [*places, *self._source.argument_lists(function)[:1]]
        return places

    @cached_property
    def _fixed(self) -> list[Node]:
        """The heads of loops, and the subscripts that decide which stored element is read again."""
        source = self._source
        parts = ("initializer", "condition", "update")
        fixed = [part for loop in source.nodes(*LOOPS) for name in parts if (part := part_of(loop, name))]
        for variable, uses in source.uses.items():
            is_read_back = any(each.assignment for each in uses) and not all(each.is_store for each in uses)
            if is_read_back and not source.is_local_memory(variable):
                fixed += [index for each in uses for index in _subscripts(each.access)]
        return fixed + [each.assignment for each in self._steps if each.assignment]

    @cached_property
    def _steps(self) -> list[Use]:
        """The changes of a variable in a loop that tests it."""
        return [
            use
            for variable, uses in self._source.uses.items()
            for use in uses
            if use.assignment
            and any(variable.name in names_in(part_of(loop, "condition")) for loop in _loops(use.access))
        ]

    def _is_barrier(self, node: Node) -> bool:
        source = self._source
        call = node.named_children[0] if node.type == "expression_statement" and node.named_children else None
        if not BARRIER.search(callee_of(call)):
            return False
        is_repeated = text_of(node.prev_named_sibling) == text_of(node)
        return not is_repeated and any(map(source.is_local_memory, source.uses))

    def _ends_a_loop(self, node: Node) -> bool:
        if (loop := next(iter(_loops(node)), None)) is None:
            return False
        exits = descendants(node, "break_statement", "return_statement")
        if not names_in(part_of(loop, "condition")) and any(exits):
            return True
        steps = (each for each in self._steps if contains(node, each.start))
        return any(_loops(each.access)[0] == loop for each in steps)


def _within(node: Node, places: list[Node]) -> list[bool]:
    return [contains(node, each.start_byte) for each in places]


def _loops(node: Node) -> list[Node]:
    return [each for each in ancestors(node) if each.type in LOOPS]


def _reads_itself(store: Use, variable: Declaration) -> bool:
    return variable.name in names_in(part_of(store.assignment, "right"))


def _always_sets(access: Node, variable: Declaration) -> bool:
    return access.type == "identifier" and statement_of(access).parent == variable.scope


def _subscripts(access: Node) -> list[Node]:
    return [*descendants(access, "subscript_argument_list")]
