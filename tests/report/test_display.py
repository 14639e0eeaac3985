from html.parser import HTMLParser

import pandas as pd

from tlm.corpus.sentence import Span
from tlm.method.highlight import Mark, highlight
from tlm.report.display import Html, draw, paragraph, table

HOSTILE = ["<script>alert(1)</script>", "$x$", "=SUM(A1)", "{role}", "a&amp;b"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.update([tag, *dict(attributes)])

    def handle_data(self, text):
        if self.lasttag != "style" and text.strip():
            self.texts.append(text)


def test_a_users_text_stays_text():
    for html in [
        paragraph(" ".join(HOSTILE)),
        table(pd.DataFrame({HOSTILE[0]: HOSTILE})),
        draw(HOSTILE, {HOSTILE[0]: (Span(0, 1, HOSTILE[0]),)}, predicate=2),
        Html(highlight(" ".join(HOSTILE), [Mark(3, 9, '" onclick="x', 0.9)])),
    ]:
        page = Page(html)
        assert not {"script", "onclick"} & page.tags
        assert all(word in "".join(page.texts) for word in HOSTILE)
        assert all(text.count("$") < 2 for text in page.texts)


def test_numbers_are_written_for_their_column():
    frame = pd.DataFrame(
        [{"words": 12000, "F1": 96.456, "gain": 0.1, "p": 1e-4, "T": float("nan")}]
    )
    assert Page(table(frame)).texts[5:] == ["12,000", "96.46", "+0.10", "0.0001", "–"]


def test_only_spans_that_gold_lacks_are_dashed():
    gold = (Span(0, 0, "NP"), Span(1, 1, "VP"))
    drawn = draw(["We", "won"], {"gold": gold, "T": (gold[0], Span(1, 1, "NP"))}).markup
    assert (drawn.count("solid"), drawn.count("dashed")) == (3, 1)


def test_marks_cover_their_characters_and_may_touch_or_nest():
    marks = [Mark(6, 9, "C", 0.25), Mark(2, 4, "B"), Mark(2, 6, "A", 0.5)]
    marked = (
        '<mark data-label="A" title="50%"><mark data-label="B">é&lt;</mark>cd</mark>'
        '<mark class="unsure" data-label="C" title="25%">efg</mark>'
    )
    assert highlight("x é<cdefg.", marks) == f"x {marked}."
    assert highlight("x é<cdefg.", marks, is_whole=False) == marked
    assert [highlight("a&", [], is_whole) for is_whole in (True, False)] == ["a&amp;", ""]


def test_spans_of_words_are_drawn_with_their_labels_after_them():
    drawn = draw(["The", "old", "man", "left"], {"x": (Span(0, 2, "ARG0"),)}, predicate=3)
    assert Page(drawn).texts[:4] == ["x", "The old man ", "ARG0", "left"]
    assert Page(drawn).texts[4].startswith("ARG0: usually who")


def test_a_long_table_is_whole_and_always_the_same():
    frame = pd.DataFrame({"n": range(900), "text": "x" * 200})
    assert Page(table(frame)).texts[-2:] == ["899", "x" * 200]
    assert table(frame.head()) == table(frame.head())
