"""Annotating, from files to files."""

import itertools
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tlm.annotate import output, private, records, scores
from tlm.annotate.advice import FEW_WORDS, advice
from tlm.annotate.conll import write_conll
from tlm.annotate.documents import Documents
from tlm.annotate.makers import Making, maker_for, options_in_force
from tlm.annotate.options import Options
from tlm.annotate.page import write_page
from tlm.annotate.sentence_file import SentenceFile, with_plain_words
from tlm.annotate.spreadsheets import write_spreadsheets
from tlm.annotate.summary import FORMAT, Summary
from tlm.corpus.detect import read_labelled
from tlm.corpus.segment import encodable
from tlm.corpus.sentence import Sentence, Text
from tlm.errors import TlmError
from tlm.files import atomic, digest, digest_files, require_new, write_json
from tlm.lm.device import choose_device
from tlm.method import timing
from tlm.method.annotations import in_parts, words_for_models
from tlm.method.description import READY
from tlm.method.labeller import Labeller
from tlm.method.tables import has_roles
from tlm.method.workers import Workers
from tlm.pipeline.cost import duration, timed
from tlm.pipeline.store import Stage, pending
from tlm.progress import progress
from tlm.registry import TASKS

_TRIAL_WORDS = 500
Place = str | os.PathLike[str]
_log = logging.getLogger(__name__)


def annotate(
    paths: Place | Iterable[Place],
    out: Place,
    *,
    gold: Place | Iterable[Place | Sentence] = (),
    dry_run: bool = False,
    **options: Any,
) -> Summary:
    """Label the documents in `paths`, and write the result to the folder `out`.

    `gold` is labelled text of the same kind: its words join the documents' for any adapting, and
    its labels score the labeller. `options` are those of ``tlm annotate``.
    A `dry_run` stops after the estimate. Called again after an interruption, it resumes.
    """
    chosen, out, golds = Options(**options), Path(out), _listed(gold)
    if chosen.save is not None:
        _check_room_for(Path(chosen.save).expanduser(), out)
    labelled, maker = list(_gold_sentences(golds, chosen)), maker_for(chosen)
    found = Documents(map(Path, _listed(paths)), chosen, maker.splits_hyphens)
    with output.working_in(out) as work:
        sentences = SentenceFile.gather(found, work / "sentences")
        most_words = (maker.training or chosen).adapt_words
        text = sentences.sample(most_words)
        known = set(text)
        text += [sentence.words for sentence in labelled if sentence.words not in known]
        labelled, making = labelled or sentences.gold, maker.making(text)
        tasks, scored = making.tasks, scores.scorable(labelled, making.labels)

        control = making.control if scored else None
        heads = [stage for vote in making.votes for stage in vote]
        wanted = heads + [stage for vote in (control.votes if control else []) for stage in vote]
        own = private.private_stages(wanted)
        workers = Workers.for_heads(making.votes, choose_device(chosen.device))

        again = [*making.checked, *(labelled * (2 if control else 1) if scored else [])]
        words, rate = sentences.words + sum(len(s.words) for s in again), _rate(making, text)
        notes = list(_notes(making, sentences.words > most_words, bool(labelled) and not scored))
        for note in notes:
            _log.warning(note)
        is_default = chosen.saved == READY and not chosen.adapt
        summary = Summary(
            len(found.files),
            sentences.sentences,
            sentences.words,
            [task for task in tasks if all(TASKS[other].needs != task for other in tasks)],
            options_in_force(maker),
            notes + [private.NOTE] * bool(own and not dry_run),
            _estimate(workers, wanted, words * rate),
            read=found.how,
            skipped=found.skipped,
            source_sentences=len(making.method.source.train)
            if making.checked and making.method
            else 0,
            labeller=encodable(making.account),
            advice=advice(min(sentences.words, most_words), rate) if is_default else [],
        )
        if dry_run:
            return summary

        # A misread file should show before the long work, and not only after it.
        level = logging.WARNING if summary.skipped else logging.INFO
        _log.log(level, "%s", "\n".join(summary.reading))
        private.remember(out, own)
        workers.compute(wanted)
        labeller = making.labeller()
        models = [stage.key for stage in heads] + (
            [making.fingerprint, tasks] if making.start else []
        )
        key = digest([records.FORMAT, digest_files([sentences.path]), models])[:24]
        parts = list(_label_parts(sentences, labeller, work / key))
        summary = replace(summary, source_f1=scores.f1_scores(labeller, making.checked))
        if scored:
            if control:
                rows = scores.compared(control.labeller(), labeller, labelled, scored)
            else:
                alone = scores.f1_scores(labeller, labelled, scored)
                rows = [{"measure": name, "F1": f1} for name, f1 in alone.items()]
            summary = replace(summary, gold_sentences=len(labelled), gold=rows)
        _write(parts, summary, chosen.conll, new := work / "new")
        job = digest([key, [TASKS[task].checksum(labelled) for task in tasks]])
        inputs = [*found.files, *(Path(one) for one in golds if not isinstance(one, Sentence))]
        for news in output.publish(new, out, job, private.record_name(out), inputs):
            _log.warning(news)
        shutil.rmtree(work)
    if chosen.save is not None:
        labeller.save(chosen.save)
    return summary


def _check_room_for(labeller: Path, out: Path) -> None:
    require_new(labeller)
    if out.resolve().is_relative_to(labeller.resolve()):
        raise TlmError(f"--save needs a folder of its own, but {out} is or lies in {labeller}")


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _gold_sentences(given: Iterable[Place | Sentence], options: Options) -> Iterator[Sentence]:
    for item in given:
        found = [item] if isinstance(item, Sentence) else read_labelled(Path(item), options.columns)
        yield from map(with_plain_words, found)


def _notes(making: Making, is_sampled: bool, is_foreign: bool) -> Iterator[str]:
    if making.method and making.method.condition.text:
        words = sum(map(len, making.method.target.test))
        if words < FEW_WORDS:
            without = "a job without --adapt" if making.start else "--condition base"
            yield (
                f"There are only {words:,} words to adapt to. Below about {FEW_WORDS:,}, "
                f"adaptation is unlikely to help much; {without} leaves it out."
            )
        if is_sampled:
            yield f"The models adapt to an even sample of {words:,} words; see --adapt-words."
    if is_foreign:
        yield "The heads learn none of the gold labels, so nothing is scored on them."


def _rate(making: Making, text: Text) -> float:
    """The seconds that it takes to label a word."""
    if start := making.start:
        # One length, so that the trial's batch is as full as most of a long job's.
        middling = sorted(text, key=len)[len(text) // 2 :][:_TRIAL_WORDS]
        part = next(in_parts(itertools.cycle(middling), len, _TRIAL_WORDS))
        return timed(lambda: start.label(part)) / sum(map(len, part))
    method = making.method
    assert method
    heads = [
        (method.source.labelled(TASKS[task])[0], method.profile.head_for(task))
        for task, vote in zip(making.tasks, making.votes, strict=True)
        for _ in vote
    ]
    return timing.labelling(method.base, heads)


def _estimate(workers: Workers, wanted: Sequence[Stage], labelling: float) -> dict[str, float]:
    """The seconds that are left of each kind of work."""
    left = workers.estimate(wanted)
    seconds = {
        "fine-tuning": left.pop(timing.FINE_TUNING, 0.0),
        "training": sum(left.values(), 0.0),
        "labelling": labelling,
    }
    parts = ", ".join(f"{name} {duration(time)}" for name, time in seconds.items() if time)
    is_kept = any(stage.name == "train" for stage in pending(wanted))
    stored = " The trained heads are stored for later jobs." if is_kept else ""
    _log.info("This should take about %s: %s.%s", duration(sum(seconds.values())), parts, stored)
    return seconds


def _label_parts(sentences: SentenceFile, labeller: Labeller, folder: Path) -> Iterator[Path]:
    """A part that an interrupted job left in `folder` is not labelled again."""
    with progress(None, "labelling", total=sentences.sentences, unit=" sentences") as bar:
        for number, part in enumerate(in_parts(sentences, lambda one: len(one.tokens))):
            if not (path := folder / f"{number}.jsonl").exists():
                labels = labeller.label([words_for_models(one.words) for one in part])
                with atomic(path) as scratch:
                    records.write_records(map(records.record, part, labels), scratch)
            bar.update(len(part))
            yield path


def _write(parts: Sequence[Path], summary: Summary, with_columns: bool, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with (whole := folder / output.ANNOTATIONS).open("wb") as file:
        file.writelines(part.read_bytes() for part in parts)
    write_page(records.read_records(whole), summary, folder / output.PAGE)
    if has_roles(summary.tasks):
        write_spreadsheets(whole, folder)
    if with_columns:
        write_conll(records.read_records(whole), folder, summary.tasks)
    write_json(folder / output.SUMMARY, {"format": FORMAT, **asdict(summary)})
