from tlm.corpus.pretraining_text import gather_text, tokenise
from tlm.corpus.text import read_text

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
