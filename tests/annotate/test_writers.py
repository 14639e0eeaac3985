"""What is written reads back as the same words and spans, whatever the text."""

import random

import pytest
from annotated import annotated
from support import random_spans

from tlm.annotate.conll import write_conll
from tlm.annotate.documents import Located
from tlm.annotate.output import WORDS
from tlm.annotate.page import write_page
from tlm.annotate.records import read_records, record, write_records
from tlm.annotate.scores import end_to_end
from tlm.annotate.summary import Summary
from tlm.corpus.detect import read_any
from tlm.corpus.sentence import Proposition, Sentence, Span
from tlm.errors import InputError
from tlm.evaluation.f1 import score
from tlm.method.annotations import words_of
from tlm.tasks.calibration import Answer

HARD = [
    "cat",
    "#",
    "-",
    "-X-",
    "[WORD]",
    "(",
    "*",
    "a b",
    "\ufeff",
    "\u2028",
    "🐕",
    "<i>",
    "$x$",
    '"',
]


def random_answer(chance, free, labels):
    spans = random_spans(chance, free, labels)
    return Answer(spans, tuple(chance.random() for _ in spans))


def located(words, file="a.txt", start=0):
    starts = [sum(len(word) + 1 for word in words[:n]) for n in range(len(words))]
    tokens = [(at, at + len(word)) for at, word in zip(starts, words, strict=True)]
    return Located(file, None, None, start, " ".join(words), tokens)


def labelled(chunks, predicates, roles):
    by_place = {span.start: answer for span, answer in zip(predicates.spans, roles, strict=True)}
    return {"chunk": {None: chunks}, "predicate": {None: predicates}, "srl": by_place}


def random_sentence(chance):
    words = chance.choices(HARD, k=chance.randint(1, 7))
    places = range(len(words))
    found = [n for n in places if chance.random() < 0.3]
    predicates = Answer(tuple(Span(n, n, "V") for n in found), (0.9,) * len(found))
    roles = [
        random_answer(chance, [n for n in places if n != p], ["ARG0", "ARGM-TMP"]) for p in found
    ]
    chunks = random_answer(chance, places, ["NP", "WH-NP"])
    return located(words, start=chance.randrange(99)), labelled(chunks, predicates, roles)


@pytest.mark.parametrize("seed", range(10))
def test_json_lines_and_columns_read_back(tmp_path, seed):
    chance = random.Random(seed)
    sentences = [random_sentence(chance) for _ in range(20)]
    write_records((record(*pair) for pair in sentences), tmp_path / "a.jsonl")
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 20
    records = list(read_records(tmp_path / "a.jsonl"))
    write_conll(records, tmp_path, ["chunk", "srl"])
    columns = read_any(tmp_path / WORDS)[0].sentences
    for (sentence, labels), one, read in zip(sentences, records, columns, strict=True):
        assert tuple(words_of(one)) == sentence.words
        assert len(read.words) == len(sentence.words)
        assert read.chunks == labels["chunk"][None].spans
        roles = {at: answer.spans for at, answer in labels["srl"].items()}
        assert {p.predicate: p.arguments for p in read.propositions} == roles


def test_a_damaged_line_of_annotations_is_named(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"format": 1}\n' + "[" * 100_000)
    with pytest.raises(InputError, match=r"a\.jsonl:2: not JSON"):
        list(read_records(tmp_path / "a.jsonl"))


def test_a_users_text_stays_text_on_the_page(tmp_path, browser):
    words = ["<script>document.title='x'</script>", "$x$", "&amp;", "=SUM(A1)", "{role}"]
    sentence = located(words, file="<img src=x>.txt")
    chunks = Answer((Span(0, 1, '"><b>'), Span(3, 3, "NP")), (0.9, 0.2))
    labels = labelled(
        chunks, Answer((Span(2, 2, "V"),), (1.0,)), (Answer((Span(4, 4, "ARG1"),), (1.0,)),)
    )
    options = {"lm": "<u>", "condition": "T", "corpus": "<u>", "source": "<u>"}
    write_page(
        [record(sentence, labels)],
        Summary(1, 1, 5, ["chunk", "srl"], options, [], {}),
        tmp_path / "a.html",
    )
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    assert (page.title(), page.locator("script, img, b, u").count()) == ("Annotations", 1)
    assert page.locator("h2").inner_text() == sentence.file
    assert page.locator(".flat").inner_text() == sentence.text
    assert page.locator(".unsure").all_inner_texts() == ["=SUM(A1)"]
    assert page.locator(".nested mark").all_inner_texts() == ["&amp;", "{role}"]
    page.get_by_label("roles").uncheck()
    assert page.locator(".nested").is_hidden()
    page.get_by_label("chunks").uncheck()
    assert page.locator(".flat").inner_text() == sentence.text


def test_the_page_is_searched_and_filtered_offline_on_a_phone(tmp_path, browser):
    sentences = [
        annotated("[ARG0 Zoë] [V paid] and left .", "[ARG0 Zoë] paid and [V left] ."),
        annotated("[ARG0 We] [V pay] [ARGM-TMP now] " + "x" * 90),
        annotated("[ARG0 We] did [ARGM-NEG n’t] [V leave] [R-ARGM-TMP when]"),
    ]
    records = [one | {"file": "a", "line": n, "id": None} for n, one in enumerate(sentences, 1)]
    options = dict.fromkeys(["lm", "condition", "corpus", "source"], "x")
    write_page(records, Summary(1, 3, 15, ["srl"], options, [], {}), tmp_path / "a.html")
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
    page.goto((tmp_path / "a.html").as_uri())

    def shown():
        return page.locator(".nested:visible .predicate").all_text_contents()

    page.get_by_text("The other labels").click()
    assert "a time, a duration" in page.locator("details .legend").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_label("Predicate").select_option("pay")
    assert shown() == ["paid", "pay"]
    page.get_by_label("Role", exact=True).select_option("ARGM-TMP")
    assert shown() == ["pay"]
    page.get_by_label("Predicate").select_option("")
    assert shown() == ["pay", "leave"]
    page.get_by_label("Search").fill("N'T we")
    assert (shown(), page.locator("h2:visible").all_inner_texts()) == (["leave"], ["a, line 3"])
    page.get_by_label("Role", exact=True).select_option("")
    page.get_by_label("Search").fill("zoe")
    assert (shown(), page.locator("output").inner_text()) == (["paid", "left"], "Sentences: 1 of 3")


def test_from_end_to_end_a_wrong_predicate_costs_its_arguments():
    first, second = Span(0, 0, "ARG0"), Span(4, 4, "ARG1")
    gold = (Proposition(1, "", (first, second)), Proposition(2, "", (first,)))
    predicates = Answer((Span(1, 1, "V"), Span(3, 3, "V")))
    labels = labelled(None, predicates, (Answer((first,)), Answer((first,))))
    found = end_to_end([Sentence(tuple("abcde"), None, gold)], "srl", [labels])
    assert score(found).overall == (3, 2, 1)
