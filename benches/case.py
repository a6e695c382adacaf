"""A program with its input and the check of its answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")

Fact = tuple[str, Mapping[str, int | str]]


class Language(Enum):
    """A rule language, by the suffix of its files."""

    RUMINATE = ".rules"
    CLIPS = ".clp"


class RunError(Exception):
    """A run failed, ran out of time or gave a wrong answer."""


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise RunError(fault)


@dataclass(frozen=True)
class Run:
    """What one process did. Times are CPU seconds."""

    load: float
    run: float
    peak_megabytes: float
    firings: int
    decisions: int = 0
    halted: bool = False
    output: list[str] = field(default_factory=list)

    @property
    def total(self) -> float:
        return self.load + self.run

    @property
    def microseconds_a_firing(self) -> float:
        return 1e6 * self.run / self.firings


@dataclass(frozen=True)
class Case:
    """`show` names a program that prints the answer. It is kept out of the timed runs."""

    name: str
    source: Callable[[Language], str]
    check: Callable[[Run], None]
    show: str | None = None
    languages: tuple[Language, ...] = tuple(Language)

    def write(self, folder: Path, language: Language) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / (self.name + language.value)
        path.write_text(self.source(language), encoding="utf-8")
        return path

    def show_file(self, language: Language) -> Path | None:
        return PROGRAMS / f"{self.show}.show{language.value}" if self.show else None


def pattern(fact: Fact, language: Language) -> str:
    kind, slots = fact
    if language is Language.CLIPS:
        return f"({kind} {' '.join(f'({name} {value})' for name, value in slots.items())})"
    return f"{kind} {{ {', '.join(f'{name}: {value}' for name, value in slots.items())} }}"


def facts_block(facts: Iterable[Fact], language: Language) -> str:
    lines = "".join(f"  {pattern(fact, language)}\n" for fact in facts)
    return f"\n(deffacts input\n{lines})\n" if language is Language.CLIPS else f"\nfacts {{\n{lines}}}\n"


def program_with(name: str, facts: Callable[[], Iterable[Fact]]) -> Callable[[Language], str]:
    """The source of a program in `programs/`, followed by its facts."""

    def source(language: Language) -> str:
        return (PROGRAMS / (name + language.value)).read_text(encoding="utf-8") + facts_block(facts(), language)

    return source
