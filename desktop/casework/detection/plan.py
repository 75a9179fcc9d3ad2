"""Decide which rules of some sets are run: each id once, with its filters, and after the rules that it correlates."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import quote

from msgspec import Struct, field

from casework.detection.mapping import routes_for
from casework.detection.rules import AllOf, CompiledRules, RuleCondition, RuleFilter, SigmaRule
from casework.records.detection import OWN_RULES, RuleSetInfo, RuleState, RuleStatus

_LONGEST_CHAIN = 100


class LoadedRuleSet(Struct, frozen=True):
    """A set of rules, compiled."""

    info: RuleSetInfo
    compiled: CompiledRules
    # What comes before the path of a rule's file in a link to it.
    link_base: str = ""


class PlannedRule(Struct, eq=False):
    """A rule, and what a run must do with its matches."""

    rule: SigmaRule
    rule_set: LoadedRuleSet
    # The rule's own condition, together with those of its filters.
    condition: RuleCondition | None
    inputs: list["PlannedRule"] = field(default_factory=list)
    # Whether a correlation uses its matches, and which of their fields.
    is_input: bool = False
    kept_fields: set[str] = field(default_factory=set)
    raises_alerts: bool = True
    # How many correlations lie between it and the events, with itself.
    depth: int = 0

    @property
    def link(self) -> str:
        return self.rule_set.link_base and self.rule_set.link_base + quote(self.rule.file)

    def status(self, state: RuleState, reason: str = "") -> RuleStatus:
        rule = self.rule
        name = self.rule_set.info.name
        return RuleStatus(name, rule.file, state, reason, rule.id, rule.title, rule.author, str(rule.log_source))


class RulePlan:
    """The rules to run, and the problems of the others. Of two rules with one id, that of the earlier set is run."""

    def __init__(self, rule_sets: Sequence[LoadedRuleSet]) -> None:
        self.rule_sets = rule_sets
        self.problems: list[RuleStatus] = []
        self._by_id: dict[str, PlannedRule] = {}
        self._by_name: dict[str, list[PlannedRule]] = defaultdict(list)
        self._usable: dict[PlannedRule, bool] = {}
        filters = [each for rule_set in rule_sets for each in rule_set.compiled.filters]
        for rule_set in rule_sets:
            self._add(rule_set, filters)
        # A rule comes after those that it correlates.
        self.rules = sorted(filter(self._is_usable, self._by_id.values()), key=lambda each: each.depth)
        self._connect_inputs()

    def _add(self, rule_set: LoadedRuleSet, filters: list[RuleFilter]) -> None:
        for fault in rule_set.compiled.faults:
            name = rule_set.info.name
            self.problems.append(RuleStatus(name, fault.file, RuleState.INVALID, fault.reason, title=fault.title))
        files: dict[str, str] = {}
        for rule in rule_set.compiled.rules:
            further = [each.condition for each in filters if _applies(each, rule)]
            condition = AllOf((rule.condition, *further)) if rule.condition and further else rule.condition
            planned, key = PlannedRule(rule, rule_set, condition), rule.id.lower()
            if rule.query and rule_set.info.name != OWN_RULES:
                self.problems.append(planned.status(RuleState.INVALID, "Only Casework's own rules can hold SQL."))
                continue
            if key in files:
                self.problems.append(planned.status(RuleState.INVALID, f"A rule in {files[key]} has the same id."))
                continue
            files[key] = rule.file
            self._by_id.setdefault(key, planned)
            self._by_name[rule.name].append(planned)

    def _find(self, reference: str, asking: PlannedRule) -> PlannedRule | None:
        """Return the rule with this id or name. A name is looked for in the same file first, then in the same set."""
        if named := self._by_name.get(reference) if reference else None:
            reference = min(
                named, key=lambda each: (each.rule_set is not asking.rule_set, each.rule.file != asking.rule.file)
            ).rule.id
        return self._by_id.get(reference.lower())

    def _is_usable(self, planned: PlannedRule, chain: int = 0) -> bool:
        if planned not in self._usable:
            # A rule that is met again while it is being checked refers to itself.
            self._usable[planned] = False
            if problem := self._problem(planned, chain):
                self.problems.append(problem)
            self._usable[planned] = not problem
        return self._usable[planned]

    def _problem(self, planned: PlannedRule, chain: int) -> RuleStatus | None:
        if not (correlation := planned.rule.correlation):
            if planned.rule.query or routes_for(planned.rule.log_source):
                return None
            return planned.status(RuleState.UNMAPPED, f"Casework has no mapping for {planned.rule.log_source} logs.")
        for reference in correlation.rules:
            if (found := self._find(reference, planned)) is None:
                return planned.status(RuleState.INVALID, f"It needs the rule {reference}, which is missing or invalid.")
            if found.rule.query:
                return planned.status(
                    RuleState.INVALID, f"The rule {reference} is a query, which cannot be correlated."
                )
            if max(chain, found.depth) >= _LONGEST_CHAIN:
                return planned.status(RuleState.INVALID, f"It is in a chain of over {_LONGEST_CHAIN} correlations.")
            if not self._is_usable(found, chain + 1):
                reason = f"It needs the rule {reference}, which cannot be run or refers back to it."
                return planned.status(RuleState.INVALID, reason)
            planned.inputs.append(found)
            planned.depth = max(planned.depth, found.depth + 1)
        return None

    def _connect_inputs(self) -> None:
        generated = set()
        for planned in reversed(self.rules):
            if correlation := planned.rule.correlation:
                needed = {*correlation.group_by, *correlation.fields, *planned.kept_fields}
                for each, aliases in zip(planned.inputs, correlation.aliases, strict=True):
                    each.is_input = True
                    each.kept_fields |= {aliases.get(name, name) for name in needed}
                    if correlation.generate:
                        generated.add(each)
                    each.raises_alerts = each in generated


def _applies(rule_filter: RuleFilter, rule: SigmaRule) -> bool:
    if rule_filter.rules and rule.id not in rule_filter.rules and rule.name not in rule_filter.rules:
        return False
    wanted, source = rule_filter.log_source, rule.log_source
    return all(getattr(wanted, part) in ("", getattr(source, part)) for part in source.__struct_fields__)
