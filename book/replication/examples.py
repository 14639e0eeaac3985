"""Real test sentences with what base and T made of them, for a build that has no corpus.

``book/examples.json`` has their words and gold spans, and the ledger has the predictions.
``make examples`` chooses them anew from the corpora.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from replication.study import Setup, of_main, study_runs
from tlm.corpus.catalog import load_corpus
from tlm.corpus.ewt import DOMAINS
from tlm.corpus.sentence import Query, Sentence, Span, Spans, gold_spans, queries
from tlm.evaluation.f1 import Comparison, units
from tlm.evaluation.mistakes import KINDS, mistakes
from tlm.files import atomic, check_format, read_json
from tlm.report.display import Html, aside, draw
from tlm.report.gains import Match, grouped, paired
from tlm.report.tables import task_name
from tlm.study.ledger import Ledger, read_run
from tlm.study.run import Run

FORMAT = 1
FILE = Path(__file__).parents[1] / "examples.json"
MENDED, BROKEN, KEPT = "mended", "broken", "kept"
ON_THE_FIRST_PAGE = "Chosen because fine-tuning gets it right; other sentences get worse."
LENGTHS = range(6, 19)
_OF_A_WEB_DOMAIN, _OF_A_FAR_DOMAIN = 40, 10
# A digit, an @ or an inner capital may belong to somebody's name, address or telephone number.
_PERSONAL = re.compile(r"[\d@]| (?!I\b)[A-Z]")
_COARSE = re.compile(
    r"\b(terror|behead|murder|kill|suicid|bomb|blow|hostage|anthrax|racis|chauvin|satan|mos[lq]"
    r"|muslim|islam|sheik|retard|screw|viril|sex|girl|chick|hook|action|fuck|shit|ass\b|bitch)",
    re.IGNORECASE,
)
_MASC = "MASC, with propbank-release's labels (CC BY-SA 4.0)"
# Historical newspapers are for non-commercial use only, and tweets are private people's posts.
CREDITS = {
    **{("ewt", name): "the English Web Treebank (CC BY-SA 4.0)" for name in DOMAINS},
    **{("far", name): _MASC for name in ("court", "essays", "speech")},
    **{("far", name): "MCTB (MIT licence)" for name in ("law", "literature")},
    ("far", "biomedical"): "CRAFT (CC BY 3.0)",
    ("entities", "news"): "Universal NER's PUD (CC BY-SA 3.0)",
    ("entities", "science"): "CrossNER (MIT licence), from Wikipedia (CC BY-SA)",
}


class Asked(NamedTuple):
    """The query of this `number` in a test set, with its sentence's words and its answer."""

    number: int
    query: Query
    words: tuple[str, ...]
    gold: Spans


# Under a corpus, a target and a task.
Pool = dict[tuple[str, str, str], list[Asked]]


class Case(NamedTuple):
    """What the base run and `run` answered, and their errors by kind."""

    run: Run
    asked: Asked
    answers: dict[str, Spans]
    before: dict[str, int]
    after: dict[str, int]

    def outcome(self, kind: str) -> str:
        """An error that only turns into one of another kind is neither mended nor brought in."""
        more = self.after[kind] - self.before[kind]
        if more * (sum(self.after.values()) - sum(self.before.values())) > 0:
            return BROKEN if more > 0 else MENDED
        return KEPT if self.before[kind] and self.after[kind] else ""

    @property
    def origin(self) -> str:
        run = self.run
        heads = f"{task_name(run.task).capitalize()} by {Setup.of(run)}"
        credit = CREDITS[run.corpus, run.target]
        return f"{heads}, {run.source} → {run.target}, seed {run.seed}. From {credit}."

    def drawn(self, with_origin: bool = True) -> Html:
        _, query, words, gold = self.asked
        lines = draw(words, {"gold": gold, **self.answers}, query.predicate)
        return Html(f'<div class="case">{(lines + aside(self.origin * with_origin)).markup}</div>')


def first_seeds(runs: Iterable[Run]) -> list[Match]:
    """Base and T for each task, model and pair whose sentences may be shown."""
    shown = [run for run in runs if (run.corpus, run.target) in CREDITS and run.split == "study"]
    by_pair = (seeds for cells in grouped(paired(shown, "base", "T")) for seeds in cells.values())
    return [seeds[min(seeds)] for seeds in by_pair]


def cases(match: Match, pool: Pool, ledger: Ledger) -> Iterator[Case]:
    run = match.run
    wanted = pool.get((run.corpus, run.target, run.task), [])
    both = {one.condition: read_run(ledger.path_of(one)).predicted for one in match if wanted}
    for asked in wanted:
        answers = {condition: spans[asked.number] for condition, spans in both.items()}
        gold = units(asked.gold, run.task)
        compared = (Comparison(asked.query, gold, units(a, run.task)) for a in answers.values())
        yield Case(run, asked, answers, *(mistakes([one]) for one in compared))


def clearest(found: Iterable[Case], kind: str, outcome: str, most: int = 1) -> list[Case]:
    """Those with the fewest errors of other kinds, and of equals the shortest."""

    def clutter(case: Case) -> tuple[int, int]:
        others = sum(case.before[k] + case.after[k] for k in KINDS if k != kind)
        return others, len(case.asked.words)

    return sorted((case for case in found if case.outcome(kind) == outcome), key=clutter)[:most]


def cross_domain_cases(runs: Iterable[Run], ledger: Ledger) -> list[Case]:
    """The cases of the main model's heads on domains other than their own."""
    matches, pool = first_seeds(r for r in of_main(runs) if r.source != r.target), read_pool()
    return [case for match in matches for case in cases(match, pool, ledger)]


def best_mended(found: Iterable[Case]) -> Case | None:
    """Of the sentences that T gets wholly right, the one of whose spans base lacks most."""

    def gained(case: Case) -> tuple[int, int]:
        return len({*case.asked.gold} - {*case.answers["base"]}), -len(case.asked.words)

    whole = (c for c in found if any(c.before.values()) and not any(c.after.values()))
    return max(whole, key=gained, default=None)


def before_and_after(case: Case | None) -> Html:
    """For a case from `best_mended`, whose second answer is the gold one."""
    if case is None:
        return Html("")
    layers = dict(zip(("before", "after"), case.answers.values(), strict=True))
    lines = draw(case.asked.words, layers, case.asked.query.predicate, truth="after")
    told = aside(f"{ON_THE_FIRST_PAGE} {case.origin}")
    return Html(f'<div class="case rest">{(lines + told).markup}</div>')


def _is_fit(words: Sequence[str], task: str) -> bool:
    """Entities are names, but those that may be shown come from news and Wikipedia."""
    text = " ".join(words)
    is_personal = task != "entity" and _PERSONAL.search(text)
    return len(words) in LENGTHS and not is_personal and not _COARSE.search(text)


def short_sentences(test: Sequence[Sentence], task: str) -> list[Asked]:
    answered = enumerate(zip(queries(test, task), gold_spans(test, task), strict=True))
    return [
        Asked(number, query, words, gold)
        for number, (query, gold) in answered
        if _is_fit(words := test[query.sentence].words, task)
    ]


def covering(shows: dict[int, set], most: int) -> set[int]:
    """Again and again the sentence that shows most of what none yet does; of equals, the first."""
    chosen: set[int] = set()
    seen: set = set()
    while shows and len(chosen) < most:
        best = max(sorted(shows), key=lambda n: len(shows[n] - seen))
        if shows[best] <= seen:
            break
        chosen.add(best)
        seen |= shows[best]
    return chosen


def choose(runs: Iterable[Run], ledger: Ledger) -> Pool:
    """It wants each kind of error mended, and brought in, for each task, model and source."""
    by_target = defaultdict(list)
    chosen: Pool = {}
    for match in first_seeds(runs):
        by_target[match.run.corpus, match.run.target].append(match)
    for (corpus, target), matches in sorted(by_target.items()):
        test, tasks = load_corpus(corpus).domain(target).test, {m.run.task for m in matches}
        pool = {(corpus, target, task): short_sentences(test, task) for task in sorted(tasks)}
        shows = defaultdict(set)
        for case in (case for match in matches for case in cases(match, pool, ledger)):
            for kind in KINDS:
                if (outcome := case.outcome(kind)) in (MENDED, BROKEN):
                    shows[case.asked.query.sentence].add((case.run.key, kind, outcome))
        kept = covering(shows, _OF_A_WEB_DOMAIN if corpus == "ewt" else _OF_A_FAR_DOMAIN)
        chosen |= {at: [a for a in own if a.query.sentence in kept] for at, own in pool.items()}
    return chosen


def write_pool(pool: Pool, path: Path = FILE) -> None:
    """A line for each query, beneath the credit for its corpus."""
    parts = []
    for (corpus, target, task), own in pool.items():
        names = {"corpus": corpus, "target": target, "task": task, "from": CREDITS[corpus, target]}
        rows = ",\n".join(json.dumps(one, ensure_ascii=False, separators=(",", ":")) for one in own)
        parts.append(f'{json.dumps(names)[:-1]}, "queries": [\n{rows}]}}')
    with atomic(path) as scratch:
        sets = ",\n".join(parts)
        scratch.write_text(f'{{"format": {FORMAT}, "sets": [\n{sets}]}}\n', "utf-8")


def read_pool(path: Path = FILE) -> Pool:
    check_format(path, stored := read_json(path), FORMAT)
    return {
        (own["corpus"], own["target"], own["task"]): [
            Asked(number, Query(*query), tuple(words), tuple(Span(*span) for span in gold))
            for number, query, words, gold in own["queries"]
        ]
        for own in stored["sets"]
    }


if __name__ == "__main__":
    write_pool(choose(study_runs(), Ledger()))
