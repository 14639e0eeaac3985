"""Controls for JupyterLab. Where no kernel runs, as in the built book, each shows a still."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import ipywidgets

from tlm.errors import TlmError
from tlm.report.display import Html, aside, joined, paragraph


class Control:
    """It shows what `show` makes of the value of `field`, whenever that changes."""

    def __init__(self, field: Any, show: Callable[[Any], Html], still: Html) -> None:
        self.field, self.show, self.still = field, show, still
        self.output = ipywidgets.HTML()
        field.observe(self._update, "value")
        self._update()

    def _update(self, _: object = None) -> None:
        # JupyterLab would put a callback's error in a log that is closed.
        try:
            shown = self.show(self.field.value)
        except TlmError as error:
            shown = paragraph(str(error))
        self.output.value = shown._repr_html_()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        live = ipywidgets.VBox([self.field, self.output])._repr_mimebundle_()
        return live | {"text/html": self.still._repr_html_(), "text/plain": "<control>"}


def text_box(show: Callable[[str], Html], text: str) -> Control:
    field = ipywidgets.Text(text, continuous_update=False, layout={"width": "95%"})
    note = aside("This is a still. In JupyterLab, type your own text here and press Enter.")
    show = lru_cache(1)(show)
    return Control(field, show, note + show(text))


def slider(name: str, states: Sequence[Html]) -> Control:
    """Its still has the first state and the last."""
    field = ipywidgets.IntSlider(0, 0, len(states) - 1, description=name)
    note = aside(f"This is a still of the two ends. In JupyterLab, a slider chooses the {name}.")
    return Control(field, states.__getitem__, joined([note, states[0], states[-1]]))
