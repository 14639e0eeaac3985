import pandas as pd
import pytest
from replication import plots


def panel(margin, name="a"):
    row = {"source": name, "gain": 0.5, "low": -margin, "high": margin, "by seed": [-0.1, 0.1]}
    return pd.DataFrame([row])


@pytest.mark.parametrize("margin, is_shared", [(1.5, True), (12, False)])
def test_panels_share_a_scale_unless_one_would_be_crushed(margin, is_shared):
    drawn = plots.intervals({"narrow": panel(1), "wide": panel(margin)}, by=["source"])
    narrow, wide = (axes.get_xlim() for axes in drawn.axes)
    assert (narrow == wide) == is_shared


def test_a_panels_alternative_text_has_its_figures_and_stays_text():
    markup = plots.intervals({"roles": panel(1, '"><b>')}, by=["source"]).markup
    told = "roles: gains in F1 at 0.50 (&quot;&gt;&lt;b&gt;); 0 of 1 intervals lie above zero."
    assert f'alt="{told}"' in markup
