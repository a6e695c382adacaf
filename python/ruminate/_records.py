"""What the engine hands back. All are copies, and changing one changes no agent."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, TypeVar

T = TypeVar("T")


def _loosely(name: str) -> str:
    return re.sub(r"[_ ]|(?<=[a-z0-9])(?=[A-Z])", "-", name).lower()


class Fact(dict[str, Any]):
    """A fact, an operator or a reported row: its attributes, in the rules' spelling, and its `kind`.

    `fact["batting_average"]` finds `batting-average`. An attribute with several values has a list of them.
    """

    __slots__ = ("kind",)
    kind: str

    def _key(self, name: object) -> Any:
        if not isinstance(name, str) or super().__contains__(name):
            return name
        wanted = _loosely(name)
        return next((key for key in self if _loosely(key) == wanted), name)

    def __missing__(self, name: str) -> Any:
        if name in self:
            return self[self._key(name)]
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(self._key(name))

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(self._key(name), default)

    def __bool__(self) -> bool:
        """An operator is there even if it has no attributes."""
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Fact) and self.kind != other.kind:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getattr__(self, name: str) -> Any:
        # pandas makes mappings of a row's own class, which have been given no kind.
        if name == "kind":
            return ""
        raise AttributeError(f"a fact has no `.{name}`; its attributes are read as in fact[{name!r}]")

    def __repr__(self) -> str:
        return f"{self.kind} {super().__repr__()}".lstrip()


class _Shown:
    """Displays in a notebook or IPython as it prints."""

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class Listing(_Shown, list[T]):
    """A list that prints as its items do, one below the other."""

    def __str__(self) -> str:
        texts = [str(item).rstrip() for item in self]
        return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)

    def __repr__(self) -> str:
        return str(self) or "[]"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        parts = (item._repr_html_() if isinstance(item, _Shown) else escape(str(item)) for item in self)
        return "".join(parts) or "<pre>[]</pre>"


@dataclass(frozen=True)
class _Worded(_Shown):
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Diagnostic(_Worded):
    """An error or a warning. It prints with its source line."""

    severity: Literal["error", "warning"]
    message: str
    file: str | None
    line: int | None
    column: int | None


@dataclass(frozen=True)
class Counts:
    """What an agent has done so far."""

    cycles: int
    decisions: int
    firings: int
    impasses: int


@dataclass(frozen=True)
class Episode(_Worded):
    """One choice, and how it went. `time` is its place among the episodes, from 1. It prints as its declaration."""

    name: str
    time: int
    facts: list[Fact]
    operator: Fact
    outcome: float
    note: str | None


@dataclass(frozen=True)
class Recollection:
    """An episode that a cue brought back, and the share of the cue's features that it has."""

    episode: Episode
    score: float


@dataclass(frozen=True)
class Frame(_Worded):
    """A concept in semantic memory, with its own slots and its times of use. It prints as its declaration."""

    name: Any
    parents: list[Any]
    slots: Fact
    uses: list[tuple[float, int]]


@dataclass(frozen=True)
class Activation(_Worded):
    """How active one frame was at one recall. It prints as a sum."""

    frame: Any
    slots: Fact
    uses: int
    base_level: float
    spreading: float
    noise: float
    total: float


@dataclass(frozen=True)
class Retrieval:
    """One recall of a frame: the name of the one `found`, if any, and the most active of those that `matched`."""

    request: str
    found: Any
    rivals: list[Activation]
    matched: int
    threshold: float | None
    start: float
    seconds: float


@dataclass(frozen=True)
class WeightUpdate(_Worded):
    """How a weight moved. `next` is the best sum of weights that was on offer afterwards, or `None` at an end."""

    before: float
    after: float
    reward: float
    next: float | None


@dataclass(frozen=True)
class Weight(_Worded):
    """What `expected(…)` has come to be in one rule, for some values, with its last three updates."""

    rule: str
    values: tuple[Any, ...]
    size: float
    updates: int
    last: list[WeightUpdate]


@dataclass(frozen=True)
class LearnedRule(_Shown):
    """It prints as its source, which works the same in a fresh agent."""

    name: str
    source: str
    is_chunk: bool

    def __str__(self) -> str:
        return self.source


@dataclass(frozen=True)
class Preference(_Worded):
    """What one match of a rule says about an operator, with its term if it is part of a score."""

    rule: str
    term: float | None


@dataclass(frozen=True)
class Operator:
    """A suggested operator. `level` is the depth of its state, from 0."""

    fact: Fact
    level: int
    is_selected: bool
    score: float
    suggested_by: list[str]
    preferences: list[Preference]


@dataclass(frozen=True)
class Question:
    """What a rule has asked. With no choices, it takes any answer."""

    text: str
    choices: list[Any]

    def __str__(self) -> str:
        return self.text.rstrip() + (f" ({'/'.join(map(spell, self.choices))})" if self.choices else "")


def spell(value: object) -> str:
    """A value as a person would type it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Event(_Worded):
    """Something that an agent did. It prints as its line of the trace, and `event.rule` is `details["rule"]`."""

    kind: str
    level: int
    cycle: int
    details: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["details"][name]
        except KeyError:
            raise AttributeError(f"this event has no `{name}`") from None


Listener = Callable[[Event], object]


@dataclass(frozen=True, repr=False)
class Explanation(_Shown):
    """A point, and the reasons for it. It prints as a tree, which folds in a notebook."""

    point: str
    reasons: list["Explanation"]

    def _lines(self) -> list[str]:
        lines = [self.point]
        for place, reason in enumerate(self.reasons, 1):
            fork, trunk = ("└─ ", "   ") if place == len(self.reasons) else ("├─ ", "│  ")
            first, *rest = reason._lines()
            lines += [fork + first, *(trunk + line for line in rest)]
        return lines

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        point = f'<code style="white-space: pre-wrap">{escape(self.point)}</code>'
        if not self.reasons:
            return f"<div>{point}</div>"
        reasons = "".join(reason._repr_html_() for reason in self.reasons)
        return f'<details open><summary>{point}</summary><div style="margin-left: 2em">{reasons}</div></details>'
