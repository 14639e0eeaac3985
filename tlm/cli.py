"""The ``tlm`` command. Imports are late, so that scoring a file does not wait for PyTorch."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tlm
from tlm.errors import TlmError, unknown

Arguments = argparse.Namespace
_FILTERS = ("task", "corpus", "source", "target", "condition", "lm", "profile", "variant", "seed")


def _show(arguments: Arguments, data: Any, text: object) -> None:
    print(json.dumps(data) if arguments.json else text)


def log_progress() -> None:
    """Only tlm's own: Dask reports every connection."""
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("tlm"))
    logging.getLogger("tlm").setLevel(logging.INFO)
    logging.basicConfig(format="%(message)s", handlers=[handler])


def _score(arguments: Arguments) -> None:
    from tlm.evaluation.files import score_chunk_file, score_props_files

    if arguments.task == "chunk":
        score = score_chunk_file(arguments.file, arguments.gold_column, arguments.predicted_column)
    else:
        score = score_props_files(arguments.gold, arguments.predicted, arguments.any_lemma)
    _show(arguments, score.as_json(), score)


def _stats(arguments: Arguments) -> None:
    from tlm.corpus.detect import read_any
    from tlm.corpus.sentence import count, gold_spans
    from tlm.corpus.tags import Columns

    files = read_any(arguments.path, Columns(arguments.word_column, arguments.label_column))
    sentences = [sentence for file in files for sentence in file.sentences]
    facts = {
        "format": ", ".join(sorted({file.format.name for file in files})),
        "read_as": "; ".join(sorted({file.format.about or file.format.name for file in files})),
        "files": len(files),
        **count(sentences),
        "entities": sum(map(len, gold_spans(sentences, "entity"))),
    }
    lines = (f"{name.replace('_', ' '):<26}{value}" for name, value in facts.items())
    _show(arguments, facts, "\n".join(lines))


def _fetch(arguments: Arguments) -> None:
    from tlm.corpus.catalog import load_corpus

    for name in arguments.corpora:
        sentences = sum(map(len, load_corpus(name).domain("all")))
        print(f"{name} is ready: {sentences:,} sentences")


def _results(arguments: Arguments) -> None:
    from tlm.report.results import results

    names = ["everything", "gains", "against", "against_variant", "format", *_FILTERS]
    print(results(**{name: getattr(arguments, name) for name in names}))


def _store(arguments: Arguments) -> None:
    from tlm.pipeline import disk

    freed = disk.clear(everything=arguments.clear == "all") if arguments.clear else 0
    stages: dict[str, dict[str, int]] = {}
    for result in (contents := disk.contents()):
        totals = stages.setdefault(result.stage, {"results": 0, "bytes": 0})
        totals["results"] += 1
        totals["bytes"] += result.size
    folder, used = disk.shared_root(), sum(totals["bytes"] for totals in stages.values())
    lines = [f"cleared {freed / 1e9:.2f} GB"] if arguments.clear else []
    lines.append(f"{folder} holds {used / 1e9:.2f} GB; its limit is {disk.limit() / 1e9:g} GB")
    for name, totals in sorted(stages.items()):
        lines.append(f"{name:<10}{totals['results']:6,} results{totals['bytes'] / 1e9:8.2f} GB")
    private = disk.private_root()
    own = sum(result.size for result in contents if result.folder.is_relative_to(private))
    lines.append(f"Of that, {own / 1e9:.2f} GB is made from your own text, and is in {private}")
    facts = {"folder": str(folder), "bytes": used, "cleared": freed, "stages": stages}
    _show(arguments, facts | {"private_folder": str(private), "private": own}, "\n".join(lines))


def _forget(arguments: Arguments) -> None:
    from tlm.annotate.private import forget

    print(f"deleted {forget(arguments.out) / 1e6:,.1f} MB from the store")


def _init(arguments: Arguments) -> None:
    from tlm.study.notebooks import write_examples

    write_examples(arguments.folder)
    command = "papermill notebooks/05_evaluate.md out.ipynb -f params/sample.yaml"
    print(f"The notebooks and example params are in {arguments.folder}. There, try:\n{command}")


def _notebooks(arguments: Arguments) -> None:
    from tlm.study.notebooks import execute_all

    log_progress()
    execute_all(arguments.params, arguments.out, arguments.options)


def _tune(arguments: Arguments) -> None:
    from tlm.report.tuning import condition_table, trial_table
    from tlm.study.ledger import Ledger
    from tlm.study.plan import Plan

    plan, ledger = Plan.read(arguments.plan), Ledger()
    log_progress()
    plan.run(ledger)
    goes_further = any(trial.condition not in ("base", "T") for trial in plan.trials())
    tabled = condition_table if goes_further else trial_table
    found = tabled(plan, ledger.trials(with_spans=False))
    print(found.to_string(index=False, float_format="{:.2f}".format))


def _sweep(arguments: Arguments) -> None:
    from tlm.settings import parse_yaml
    from tlm.sweep.sweep import Sweep

    changes = {name: parse_yaml(value, f"-p {name}") for name, value in arguments.parameter}
    if len(changes) < len(arguments.parameter):
        raise TlmError("-p names one parameter twice")
    if arguments.workers is not None and arguments.workers < 1:
        raise TlmError("--workers must be 1 or more")
    chosen = arguments.notebooks
    numbers = None if chosen is None else [] if chosen == "none" else chosen.split(",")
    sweep = Sweep(arguments.params, changes, numbers, arguments.out)
    for line in sweep.listing() if arguments.dry_run else ():
        print(line)
    print(sweep.summary(), flush=True)
    if arguments.dry_run:
        return
    log_progress()
    failures = sweep.run(arguments.scheduler, arguments.workers)
    if any(job.regardless for job in sweep.jobs):
        print(f"Executed notebooks are in {sweep.notebooks.out}")
    refuse_failures(failures)


def refuse_failures(failures: Sequence[tuple[object, str]]) -> None:
    if failures:
        lines = "".join(f"\n  {job}: {error}" for job, error in failures)
        raise TlmError(f"{len(failures)} failed; the same command tries them again{lines}")


def _gather(arguments: Arguments) -> None:
    from tlm.corpus.pretraining_text import CORPORA, gather_text, study_text

    for name in set(arguments.without) - set(CORPORA):
        raise unknown("corpus", name, CORPORA)
    names = [name for name in CORPORA if name not in arguments.without]
    words = gather_text(arguments.corpora, arguments.out, study_text(), names)
    print(f"{sum(words.values()):,} words are in {arguments.out}")


def _pretrain(arguments: Arguments) -> None:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from tlm.corpus.lines import files_under
    from tlm.corpus.text import read_text
    from tlm.lm.pretrain import MODEL, Pretraining, pretrain, process_count

    settings = Pretraining.read(arguments.settings) if arguments.settings else Pretraining()
    if "batches_per_update" not in settings.model_fields_set:
        settings = settings.changed(batches_per_update=process_count())
    held_out = list(read_text(files_under(arguments.held_out)))
    logging.getLogger("tlm").setLevel(logging.INFO)
    with logging_redirect_tqdm():
        pretrain(
            arguments.text, held_out, arguments.out, settings, arguments.device, arguments.start
        )
    print(f"the model is in {arguments.out / MODEL}")


def _annotate(arguments: Arguments) -> None:
    from dataclasses import asdict

    from tlm.annotate import annotate
    from tlm.annotate.options import Options

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    options = (
        Options.read(arguments.settings).model_dump(exclude_unset=True)
        if arguments.settings
        else {}
    )
    options |= {name: given[name] for name in given.keys() & Options.model_fields.keys()}
    log_progress()
    summary = annotate(
        arguments.paths, arguments.out, gold=arguments.gold, dry_run=arguments.dry_run, **options
    )
    page = "" if arguments.dry_run else f"\n\nOpen {arguments.out / 'index.html'}"
    _show(arguments, asdict(summary), f"{summary}{page}")


def _column_arguments(command: argparse.ArgumentParser, *kinds: str) -> None:
    for kind in kinds:
        about = "in a file with a word to a line: a number from 1, or a name in its header"
        command.add_argument(f"--{kind}-column", metavar="COLUMN", help=about)


def _annotate_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="text, tables, pages, mail, folders")
    add("--out", type=Path, required=True, help="a folder for the result")
    add("--column", help="of the text, in a table (default: text, or the one column of prose)")
    add("--header", type=int, metavar="ROW", help="the row of a table's header, or 0 for none")
    _column_arguments(command, "word", "label")
    add("--keep-markup", action="store_true", default=None, help="leave HTML in cells as it is")
    add(
        "--format", help="text, csv, xlsx, jsonl, html, eml or conll (default: by name and content)"
    )
    add("--line-breaks", help="split: each ends a sentence; join: each is a space (default: auto)")
    add("--tasks", help="chunk, srl, entity, or several with commas (default: all it has)")
    add("--adapt", action="store_true", default=None, help="first adapt the labeller to the text")
    add("--labeller", metavar="FOLDER", help="a saved labeller (default: the ready one)")
    add("--save", metavar="FOLDER", help="keep the labeller in this new folder")
    add("--device", help="auto, cpu or cuda")
    add("--plugins", metavar="FILES", help="Python files that add tasks and the like, with commas")
    add("--settings", type=Path, help="YAML: these options, and head, finetuning and the like")
    add("--gold", type=Path, action="append", default=[], help="labelled text to score on")
    add("--conll", action="store_true", default=None, help="write CoNLL columns too")
    add("--dry-run", action="store_true", help="check the documents, estimate the time, and stop")
    about = "Without --adapt, any of these trains a new labeller, which can take hours."
    add = command.add_argument_group("training", about).add_argument
    add("--corpus", help="labelled data: a name, file or folder (default: ewt)")
    add("--source", help="one domain of that corpus (default: all)")
    add("--lm", help="bilm, a folder or a name on the Hub (default: DistilBERT)")
    add("--profile", help="the heads' size and schedule (default: laptop)")
    add("--condition", help="how to adapt, such as base, T or T-warm (default: T-self)")
    add("--adapt-words", type=int, metavar="N", help="adapt to at most so many (default: 100000)")
    add("--seed", type=int, help="default: 0")


def _results_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--all", dest="everything", action="store_true", help="include trials and superseded runs")
    for name in _FILTERS:
        add(f"--{name}", nargs="+", action="extend", metavar="NAME", help="only such runs")
    add("--gains", action="store_true", help="compare each run with its condition's control")
    add = command.add_mutually_exclusive_group().add_argument
    add("--against", metavar="CONDITION", help="compare with this condition")
    add("--against-variant", metavar="NAME", help="compare with this variant")
    about = "compare with the profile's own settings"
    add("--against-unchanged", dest="against_variant", action="store_const", const="", help=about)
    add = command.add_mutually_exclusive_group().add_argument
    add("--format", default="text", help="text, csv, latex or json")
    add("--json", dest="format", action="store_const", const="json", help="print JSON")


def _book(arguments: Arguments) -> None:
    from tlm.report.book import build_book

    print(f"The book is at {build_book(arguments.out)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tlm", description=tlm.__doc__)
    parser.add_argument("--version", action="version", version=f"tlm {tlm.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        group: Any, name: str, about: str, run: Callable[[Arguments], None], prints: bool = False
    ) -> argparse.ArgumentParser:
        command = group.add_parser(name, help=about, description=about)
        command.set_defaults(run=run)
        if prints:
            command.add_argument("--json", action="store_true", help="print JSON")
        return command

    score = add(commands, "score", "score predictions as the official CoNLL scorers do", _score)
    tasks = score.add_subparsers(required=True, dest="task")
    chunk = add(tasks, "chunk", "score chunks", _score, prints=True)
    chunk.add_argument("file", type=Path, help="its last two columns are gold and predicted tags")
    _column_arguments(chunk, "gold", "predicted")
    roles = add(tasks, "srl", "score semantic roles", _score, prints=True)
    roles.add_argument("gold", type=Path, help="a CoNLL-2005 props file")
    roles.add_argument("predicted", type=Path, help="another, for the same sentences")
    roles.add_argument("--any-lemma", action="store_true", help="pair predicates by position alone")

    stats = add(commands, "stats", "detect a corpus's format and count it", _stats, prints=True)
    stats.add_argument("path", type=Path, help="a file or folder")
    _column_arguments(stats, "word", "label")

    fetch = add(commands, "fetch", "find or download corpora, and verify them", _fetch)
    fetch.add_argument("corpora", nargs="+", metavar="CORPUS", help="such as ewt or conll2000")

    _results_arguments(add(commands, "results", "list the ledger's runs, or their gains", _results))

    store = add(commands, "store", "show the store's size, or clear it", _store, prints=True)
    store.add_argument("--clear", choices=["vectors", "all"], help="all: trained models too")

    forget = add(commands, "forget", "delete what the store made from your documents", _forget)
    jobs = forget.add_mutually_exclusive_group(required=True)
    jobs.add_argument("out", type=Path, nargs="?", metavar="DIR", help="a job's --out folder")
    jobs.add_argument("--all", action="store_true", help="of every job")

    init = add(commands, "init", "write the notebooks and example params to a folder", _init)
    init.add_argument("folder", type=Path, help="a new folder")

    run = add(commands, "notebooks", "run the first five notebooks with papermill", _notebooks)
    run.add_argument("params", type=Path, help="a YAML file")
    run.add_argument("out", type=Path, help="a folder for the executed notebooks")
    run.add_argument("options", nargs=argparse.REMAINDER, help="papermill's, such as -p seeds 1")

    tune = add(commands, "tune", "try settings, with no test set, and compare them", _tune)
    tune.add_argument("plan", type=Path, help="YAML: parameters, and the changes to try")

    sweep = add(commands, "sweep", "do every run of some params files, and their notebooks", _sweep)
    sweep.add_argument("params", type=Path, nargs="+", metavar="PARAMS", help="YAML files")
    sweep.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="replace a parameter in every file",
    )
    sweep.add_argument("--dry-run", action="store_true", help="list what is left, and its cost")
    place = sweep.add_mutually_exclusive_group()
    place.add_argument("--workers", type=int, help="default: one for each GPU, or else each core")
    place.add_argument("--scheduler", metavar="ADDRESS", help="of a running Dask scheduler")
    sweep.add_argument(
        "--notebooks", metavar="NUMBERS", help="such as 04,05, or none; default: all"
    )
    sweep.add_argument("--out", type=Path, help="for executed notebooks (default: _build/sweep)")

    gather = add(commands, "gather", "make pre-training text from nltk_data", _gather)
    gather.add_argument("corpora", type=Path, help="nltk_data's folder named corpora")
    gather.add_argument("--out", type=Path, required=True, help="a new folder")
    gather.add_argument(
        "--without", action="append", default=[], metavar="CORPUS", help="such as framenet_v17"
    )

    pretrain = add(commands, "pretrain", "pre-train a BiLM, or resume doing so", _pretrain)
    pretrain.add_argument("text", type=Path, help="a file or folder: a tokenised sentence a line")
    pretrain.add_argument("--held-out", type=Path, required=True, help="text for the perplexity")
    pretrain.add_argument("--out", type=Path, required=True, help="folder for the run")
    pretrain.add_argument("--settings", type=Path, help="YAML: changes to the defaults")
    pretrain.add_argument("--start", metavar="LM", help="bilm or a folder: a model to continue")
    pretrain.add_argument("--device", default="auto", help="auto, cpu or cuda")

    about = "label your own documents with chunks, predicates and roles"
    _annotate_arguments(add(commands, "annotate", about, _annotate, prints=True))

    book = add(commands, "book", "build the HTML book from the ledger", _book)
    book.add_argument("--out", type=Path, help="build folder (default: _build in the checkout)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    return exit_status(lambda: arguments.run(arguments))


def exit_status(command: Callable[[], None]) -> int:
    """Run `command`, and tell of an expected failure in a message, with no traceback."""
    try:
        command()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has left. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TlmError, OSError) as error:
        print(f"tlm: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("tlm: stopped; what was finished is kept", file=sys.stderr)
        return 130
    return 0
