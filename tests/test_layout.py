import re

from support import ROOT

ORDER = ["corpus", "lm", "tasks", "evaluation", "study", "sweep", "report", "annotate"]


def test_a_package_imports_only_from_those_before_it():
    for place, package in enumerate(ORDER):
        files = list((ROOT / "tlm" / package).glob("*.py"))
        assert files
        for path in files:
            imported = re.findall(r"(?m)^\s*(?:from|import) tlm\.(\w+)", path.read_text())
            assert not set(imported) & set(ORDER[place + 1 :]), path
