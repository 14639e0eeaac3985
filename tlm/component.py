"""``nlp.add_pipe("tlm")``. spaCy imports this for every pipeline, so the rest of tlm waits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import minibatch

import tlm

if TYPE_CHECKING:
    from tlm.method.annotations import Annotation

# displaCy draws the key "sc" unless it is told another.
_DEFAULTS = {"labeller": None, "device": "auto", "spans_key": "sc"}


@dataclass(frozen=True)
class Component:
    """It labels a document's text as the labeller alone would, whatever the pipeline's tokens."""

    labeller: "tlm.Labeller"
    spans_key: str

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, found in zip(batch, self.labeller([doc.text for doc in batch]), strict=True):
                self._annotate(doc, found)
                yield doc

    def _annotate(self, doc: Doc, sentences: list["Annotation"]) -> None:
        from tlm.method.highlight import lines_of
        from tlm.registry import TASKS

        doc._.tlm = sentences
        tasks = [TASKS[name] for name in self.labeller.tasks]
        groups = {
            task.name: SpanGroup(doc, attrs={"scores": []} | ({"heads": []} if task.needs else {}))
            for task in tasks
            if all(other.needs != task.name for other in tasks)
        }
        for task, spans, head in (line for one in sentences for line in lines_of(one)):
            placed = [
                doc.char_span(span["start"], span["end"], span["label"], alignment_mode="expand")
                for span in spans
            ]
            if placed:
                groups[task].extend(placed)
                groups[task].attrs["scores"] += [span["confidence"] for span in spans]
            if head:
                groups[task].attrs["heads"] += [placed[0].start] * len(placed)
        drawn = max(groups, key=lambda name: bool(TASKS[name].needs))
        for name, group in groups.items():
            group.name = self.spans_key if name == drawn else f"tlm_{TASKS[name].plural}"
            doc.spans[group.name] = group


@Language.factory("tlm", default_config=_DEFAULTS, assigns=["doc.spans", "doc._.tlm"])
def make_component(
    nlp: Language, name: str, labeller: str | None, device: str, spans_key: str
) -> Component:
    Doc.set_extension("tlm", default=None, force=True)
    return Component(tlm.load(labeller, device), spans_key)
