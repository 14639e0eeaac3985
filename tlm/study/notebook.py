"""The first step of every notebook: check its parameters, and say what will run where."""

import ast
import warnings
from collections.abc import Collection, Mapping
from typing import Any

from tlm.errors import unknown
from tlm.study.experiment import Experiment
from tlm.study.machine import hardware
from tlm.study.params import Params

_HEADING = "# Parameters"


def notebook_params(namespace: Mapping[str, Any], own: Collection[str] = ()) -> Params:
    """The parameters in a notebook's ``globals()``, but for any that are its `own`.

    papermill only warns of a name that the notebook lacks. So every name assigned in the latest
    cell that starts with ``# Parameters``, which papermill's injected cell does, must be known.
    """
    cells = [cell for cell in namespace.get("In", []) if cell.startswith(_HEADING)]
    nodes = ast.walk(ast.parse(cells[-1] if cells else ""))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names = {name for name in assigned if not name.startswith(("_", "PAPERMILL_"))}
    for name in sorted(names - {*Params.model_fields, *own}):
        raise unknown("parameter", name, [*Params.model_fields, *own])
    names = Params.model_fields.keys() & namespace.keys()
    return Params(**{name: namespace[name] for name in sorted(names)})


def start(namespace: Mapping[str, Any], own: Collection[str] = ()) -> Experiment:
    # Hugging Face's libraries ask for widgets, but plain progress bars are what we want.
    warnings.filterwarnings("ignore", "IProgress not found")
    experiment = Experiment(notebook_params(namespace, own))
    print(describe(experiment))
    return experiment


def describe(experiment: Experiment) -> str:
    params, corpus, machine = experiment.params, experiment.corpus, hardware(experiment.device)
    lines = [
        f"corpus   {corpus.name}, {corpus.split} split",
        f"model    {params.lm}",
        f"profile  {params.profile_name}",
        f"device   {experiment.device} ({machine['device']}, {machine['threads']} threads)",
    ]
    for part, domain, used in [
        ("train", params.source, experiment.source.train),
        ("dev", params.source, experiment.source.dev),
        ("test", params.target, experiment.target.test),
    ]:
        whole = len(getattr(corpus.domain(domain), part))
        share = "all" if len(used) == whole else f"the first {len(used):,} of"
        lines.append(f"{part:<8} {domain}: {share} {whole:,} sentences")
    return "\n".join(lines)
