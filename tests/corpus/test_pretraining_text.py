import pytest

from tlm.corpus.pretraining_text import gather_text, tokenise
from tlm.corpus.text import read_text
from tlm.errors import InputError

LONG = "one two three four five six seven eight nine ten"


def test_both_treebanks_conventions_are_produced():
    passage = "It's a well-known fact.  They don't\nknow."
    assert [" ".join(words) for words in tokenise(passage, split_hyphens=False)] == [
        "It 's a well-known fact .",
        "They do n't know .",
    ]
    assert next(tokenise(passage, split_hyphens=True))[3:6] == ["well", "-", "known"]


def test_gathered_text_shares_nothing_with_the_text_to_avoid(tmp_path):
    lines = ["Rain fell.", "Rain fell.", "THEY DON'T KNOW!", f"Count {LONG} now.", "One two three."]
    (tmp_path / "abc").mkdir()
    (tmp_path / "abc" / "rural.txt").write_text("\n".join(lines))
    avoid = [["They", "do", "n't", "know", "."], f"Say {LONG}".split()]
    assert gather_text(tmp_path, tmp_path / "out", avoid, ["abc"]) == {"abc": 7}
    gathered = read_text((tmp_path / "out").rglob("*.txt"))
    assert sorted(map(" ".join, gathered)) == ["One two three .", "Rain fell ."]


def test_framenet_gives_its_examples_and_not_its_news_documents(tmp_path):
    examples = {
        'sentNo="0" ID="1"': "` Salt &amp; pepper , &quot; she said . ",
        'corpID="111" docID="4" sentNo="1"': "We did n't go .",
        'corpID="115" docID="5" sentNo="1"': "Shares rose .",
    }
    rows = (f"<sentence {key}>\n  <text>{text}</text>\n" for key, text in examples.items())
    (tmp_path / "framenet_v17" / "lu").mkdir(parents=True)
    (tmp_path / "framenet_v17" / "lu" / "lu1.xml").write_text("".join(rows))
    gather_text(tmp_path, tmp_path / "out", [], ["framenet_v17"])
    gathered = sorted(map(" ".join, read_text((tmp_path / "out").rglob("*.txt"))))
    assert gathered == ['" Salt & pepper , " she said .', "We did n't go ."]


def test_framenet_changes_no_held_out_sentence(tmp_path):
    lines = [f"Sentence {n} ." for n in range(60)]
    (tmp_path / "abc").mkdir()
    (tmp_path / "abc" / "rural.txt").write_text("\n".join(lines[:40]))
    (tmp_path / "framenet_v17" / "lu").mkdir(parents=True)
    rows = (f'<sentence sentNo="0"><text>{line}</text>' for line in lines)
    (tmp_path / "framenet_v17" / "lu" / "lu1.xml").write_text("".join(rows))
    gather_text(tmp_path, tmp_path / "less", [], ["abc"])
    gather_text(tmp_path, tmp_path / "more", [], ["abc", "framenet_v17"])
    held_out = [list(read_text([tmp_path / out / "held_out.txt"])) for out in ("less", "more")]
    assert held_out[0] == held_out[1] != []
    assert sorted(map(" ".join, read_text((tmp_path / "more").rglob("*.txt")))) == sorted(lines)


def test_only_framenet_may_be_missing(tmp_path, caplog):
    assert gather_text(tmp_path, tmp_path / "out", [], ["framenet_v17"]) == {}
    assert "framenet_v17 is missing" in caplog.text
    with pytest.raises(InputError, match="missing or not unpacked"):
        gather_text(tmp_path, tmp_path / "other", [], ["abc"])
