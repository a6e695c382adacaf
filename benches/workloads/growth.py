"""Many sibling rules, as learning leaves them, of which one matches at a time.

Rule i tests `cur { k: i }`, a goal and up to two of its features, and moves k on by a stride.
`cur` also counts down the firings that are left, so that the run can end and print k.
"""

from collections.abc import Iterator

from benches.case import Case, Fact, Language, Run, facts_block, pattern, require

SHAPES = {
    "a": "the constant test comes first",
    "b": "a tick that always changes comes first",
    "c": "that tick comes last",
    "d": "as A, while other objects hold the other constants",
}
STRIDE = 7919
FEATURES = 20

RUMINATE_START = """rule stop priority 1 { when cur { k: ?k, left: 0 } then print ?k  halt }
"""
CLIPS_START = """(deftemplate cur (slot k) (slot left))
(deftemplate other (slot k))
(deftemplate tick (slot n))
(deftemplate goal (slot name) (slot id))
(deftemplate feature (slot goal) (slot name))
(defrule stop (declare (salience 1)) (cur (k ?k) (left 0)) => (println ?k) (halt))
"""


def rule(shape: str, index: int, rules: int, language: Language) -> str:
    clips = language is Language.CLIPS
    names = "<-" if clips else "="
    features = [index % FEATURES, index // FEATURES % FEATURES][: index % 3]
    tests = [
        f"?cur {names} " + pattern(("cur", {"k": index, "left": "?left"}), language),
        pattern(("goal", {"name": "solve", "id": "?goal"}), language),
        *(pattern(("feature", {"goal": "?goal", "name": f"f{feature}"}), language) for feature in features),
    ]
    k = (index + STRIDE) % rules
    actions = [f"(modify ?cur (k {k}) (left (- ?left 1)))" if clips else f"set ?cur {{ k: {k}, left: ?left - 1 }}"]
    if shape in "bc":
        tests.insert(0 if shape == "b" else len(tests), f"?tick {names} " + pattern(("tick", {"n": "?n"}), language))
        actions.append("(modify ?tick (n (+ ?n 1)))" if clips else "set ?tick { n: ?n + 1 }")
    when, then = "  ".join(tests), "  ".join(actions)
    return f"(defrule r{index} {when} => {then})\n" if clips else f"rule r{index} {{ when {when} then {then} }}\n"


def growth(shape: str, rules: int, firings: int) -> Case:
    def facts() -> Iterator[Fact]:
        yield "goal", {"name": "solve", "id": 1}
        for feature in range(FEATURES):
            yield "feature", {"goal": 1, "name": f"f{feature}"}
        if shape == "d":
            yield from (("other", {"k": k}) for k in range(rules))
        yield "tick", {"n": 0}
        yield "cur", {"k": 0, "left": firings}

    def source(language: Language) -> str:
        start = CLIPS_START if language is Language.CLIPS else RUMINATE_START
        body = "".join(rule(shape, index, rules, language) for index in range(rules))
        return start + body + facts_block(facts(), language)

    def check(run: Run) -> None:
        right = run.output == [str(STRIDE * firings % rules)] and run.firings == firings + 1
        require(right, f"{run.firings} firings left k at {run.output}")

    return Case(f"growth-{shape}-{rules}-rules-{firings}-firings", source, check)
