"""The register of rules, each of which proves where an op leaves the rows that it is given."""

from collections.abc import Callable

from zoo_runtime.analysis.layouts import Layout

# Takes the op and its operands. Returns each output's layout, or one that holds for them all.
Rule = Callable[..., Layout | list[Layout]]


class Rules(dict[str, Rule]):
    def of(self, *ops: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(ops, rule))
            return rule

        return register
