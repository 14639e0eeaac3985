from html.parser import HTMLParser

import pandas as pd

from tlm.corpus.sentence import Span
from tlm.report.display import draw, paragraph, table

HOSTILE = ["<script>alert(1)</script>", "$x$", "=SUM(A1)", "{role}", "a&amp;b"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_a_users_text_stays_text():
    for html in [
        paragraph(" ".join(HOSTILE)),
        table(pd.DataFrame({HOSTILE[0]: HOSTILE})),
        draw(HOSTILE, {HOSTILE[0]: (Span(0, 1, HOSTILE[0]),)}, predicate=2),
    ]:
        page = Page(html)
        assert "script" not in page.tags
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
