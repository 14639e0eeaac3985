"""The five notebooks on a user's own data, tasks and conditions. No kernel is started."""

import ast
import re

import jupytext
import pytest
from support import ROOT, SAMPLE

from tlm.registry import TABLES
from tlm.report.display import Html
from tlm.study.ledger import Ledger

PLUGIN = """
from tlm.corpus.sentence import Span
from tlm.method.conditions import Condition
from tlm.registry import CONDITIONS, TASKS
from tlm.tasks.task import Task

class Capitals(Task):
    def answers(self, sentence):
        return {None: tuple(Span(n, n, "CAP") for n, w in enumerate(sentence.words) if w.istitle())}

TASKS.add(Capitals("capital", "capitals"))
CONDITIONS.add(Condition("half", lambda texts, seed: texts.test[::2]))
"""


def shown_by(number, parameters):
    """The text of the tables and sentences that a notebook shows."""
    (path,) = (ROOT / "notebooks").glob(f"0{number}_*.md")
    shown = []
    names = {"display": lambda *values: shown.extend(values)}
    for cell in (cell for cell in jupytext.read(path).cells if cell.cell_type == "code"):
        *first, last = ast.parse(cell.source).body
        source = ast.unparse(first) + f"\ndisplay({ast.unparse(last)})"
        exec(source if isinstance(last, ast.Expr) else cell.source, names)
        if "parameters" in cell.metadata.get("tags", []):
            names |= {"lm": "bilm", "profile": "smoke", "head": {"epochs": 3}} | parameters
    markup = " ".join(value.markup for value in shown if isinstance(value, Html))
    return " ".join(re.sub(r"(?s)<style.*?</style>|<.*?>", " ", markup).split())


def write_entities(path, part, label):
    """The sample's noun phrases, as entities."""
    tagged = re.sub(r"[BI]-(?!NP)\w+$", "O", (SAMPLE / part).read_text(), flags=re.MULTILINE)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tagged.replace("-NP", f"-{label}"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for table in TABLES:
        monkeypatch.setattr(table, "_added", dict(table))
        monkeypatch.setattr(table, "_users", set(table._users))


def check_the_gain(page, task, condition):
    runs = {run.condition: run for run in Ledger().current() if run.task == task}
    base, adapted = runs["base"].f1, runs[condition].f1
    assert f"{base:.2f} {adapted:.2f} {adapted - base:+.2f}" in page


def test_a_plugins_task_and_condition_on_a_target_with_only_a_test_set(tmp_path):
    for part in ("news/train.txt", "news/dev.txt", "reviews/test.txt"):
        write_entities(tmp_path / "mine" / part, part, "PER")
    (tmp_path / "plugin.py").write_text(PLUGIN)
    parameters = {"corpus": "mine", "source": "news", "target": "reviews", "variant": "mine"}
    parameters |= {"plugins": ["plugin.py"], "tasks": ["entity", "capital"]}
    pages = {n: shown_by(n, parameters | {"conditions": ["base", "half"]}) for n in range(1, 6)}
    assert "entity PER" in pages[1] and "capital CAP" in pages[1]
    assert re.search(r"perplexity news [\d,]+ reviews [\d,]+$", pages[2])
    assert "half 0 " in pages[3]
    assert "capitals half 0 " in pages[4] and "entities half 0 " in pages[4]
    check_the_gain(pages[5], "capital", "half")
    check_the_gain(pages[5], "entity", "half")


def test_a_target_from_another_corpus_with_other_labels_and_further_text(tmp_path):
    write_entities(tmp_path / "news" / "data.txt", "news/train.txt", "PER")
    write_entities(tmp_path / "reviews" / "data.txt", "reviews/test.txt", "PERSON")
    (tmp_path / "more.txt").write_text("We loved the soup. The bread was stale.\n")
    parameters = {"corpus": "news/data.txt", "target_corpus": "reviews/data.txt"}
    parameters |= {"source": "all", "target": "all", "labels": {"PERSON": "PER"}}
    parameters |= {"tasks": ["entity"], "extra_text": "more.txt", "conditions": ["base", "U"]}
    parameters |= {"head": {"epochs": 1, "encoder_rate": 1e-4}}
    pages = {n: shown_by(n, parameters) for n in range(1, 6)}
    assert "tokens all train 22 176 all dev 2 19 data.txt:all test 10 72 As a source" in pages[1]
    assert re.search(r"divergence all data.txt:all [\d.]+ [\d.]+ word ", pages[1])
    assert pages[3].startswith("We loved the soup .")
    assert "PERSON" not in pages[5]
    check_the_gain(pages[5], "entity", "U")
