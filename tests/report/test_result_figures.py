import matplotlib.pyplot as plt
import pandas as pd

from tlm.report import result_figures


def test_a_heat_map_signs_only_the_losses_that_survive_rounding():
    gains = pd.DataFrame(
        {"source": list("aabb"), "target": list("abab"), "gain": [-0.04, -0.06, 0.04, 1.26]}
    )
    result_figures.heat_maps({"chunks": (gains, ["a", "b"])})
    cells = [text.get_text() for text in plt.gcf().axes[0].texts]
    plt.close()
    assert cells == ["0.0", "-0.1", "0.0", "1.3"]
