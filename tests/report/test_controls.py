import pytest

from tlm.corpus.sentence import Query
from tlm.errors import TlmError
from tlm.report import controls
from tlm.report.display import paragraph
from tlm.report.examples import Example, as_typed, read_typed


def test_a_text_box_answers_what_is_typed_and_keeps_its_still():
    box = controls.text_box(lambda text: paragraph(str(read_typed(text, "srl", True))), "I *ran*")
    box.field.value = "We didn't *eat* <it>."
    assert "&#x27;eat&#x27;" in box.output.value and "<it>" not in box.output.value
    box.field.value = "No stars."
    assert "between stars" in box.output.value
    assert "ran" in box._repr_mimebundle_()["text/html"]


def test_a_slider_shows_one_state_and_its_still_the_two_ends():
    slider = controls.slider("epoch", [paragraph(f"state {n}") for n in range(3)])
    slider.field.value = 1
    assert "state 1" in slider.output.value
    assert [f"state {n}" in slider.still.markup for n in range(3)] == [True, False, True]


def test_a_typed_sentence_is_cut_as_the_corpus_is_and_has_its_predicate():
    words = ["We", "did", "n't", "eat", "well", "-", "done", "meat", "."]
    assert read_typed("We didn't *eat* well-done meat.", "srl", True) == (words, 3)
    assert read_typed("We didn't eat well-done meat.", "chunk", True) == (words, None)
    assert read_typed(as_typed(Example(Query(0, 3), tuple(words), ())), "srl", True) == (words, 3)
    with pytest.raises(TlmError, match="Type a sentence"):
        read_typed(" ", "chunk", True)
