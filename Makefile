# make          set up, run the notebooks on a part of CoNLL-2000, and build the book
# make test     run the tests
# make CUDA=1   the same as make, with PyTorch built for NVIDIA GPUs

ENV ?= $(if $(CUDA),.conda-cuda,.conda)
CONDA ?= $(firstword $(foreach c,micromamba mamba conda,$(shell command -v $(c))) $(MAMBA_EXE) $(CONDA_EXE))
PARAMS ?= params/quickstart.yaml
PACKAGES := $(ENV)/.packages
READY := $(ENV)/.ready
# On Linux, PyPI's PyTorch is the CUDA build.
TO_CUDA := /- pytorch-cpu/d; /- torchvision/d; s/- pip:/&\n      - torch\n      - torchvision/

export PATH := $(abspath $(ENV))/bin:$(PATH)

.NOTPARALLEL:
.PHONY: all env conll2000 notebooks book readme examples far labeller lab test lint gpu-check

all: $(if $(filter params/quickstart.yaml params/conll2000.yaml,$(PARAMS)),conll2000) notebooks book

env: $(READY)

# An environment that exists is updated in place, so that what you have added to it stays.
$(PACKAGES): environment.yml
	@test -n "$(CONDA)" || { echo "tlm needs micromamba, mamba or conda on the PATH" >&2; exit 2; }
	@test -d "$(ENV)/conda-meta" -o -z "$$(ls -A "$(ENV)" 2> /dev/null)" || \
	  { echo "$(ENV) holds files and is no conda environment; choose another ENV" >&2; exit 2; }
	mkdir -p _build
	sed '$(if $(CUDA),$(TO_CUDA))' environment.yml > _build/environment.yml
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env \
	  $(if $(wildcard $(ENV)/conda-meta),update,create) --prefix "$(abspath $(ENV))" --file _build/environment.yml
	"$(ENV)/bin/python" -m pip install --quiet --no-deps allennlp==2.10.1
	touch "$@"

$(READY): $(PACKAGES) pyproject.toml
	"$(ENV)/bin/python" -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch "$@"

conll2000: $(READY)
	@"$(ENV)/bin/tlm" fetch conll2000 || { \
	  echo "Taking CoNLL-2000 from conda-forge's nltk_data instead (500 MB)."; \
	  "$(CONDA)" install --yes --prefix "$(abspath $(ENV))" --override-channels -c conda-forge --no-deps nltk_data && \
	  "$(ENV)/bin/tlm" fetch conll2000; }

notebooks: $(READY)
	@"$(ENV)/bin/tlm" notebooks "$(PARAMS)" _build/notebooks $(OPTIONS)

book: $(READY)
	@"$(ENV)/bin/tlm" book

readme: $(READY)
	cd book && "$(abspath $(ENV))/bin/python" -m replication.readme

# The sentences that the book shows, chosen anew from the corpora.
examples: $(READY)
	cd book && "$(abspath $(ENV))/bin/python" -m replication.examples

# The study of far domains, as far as the ledger lacks it.
far: $(READY)
	cd book && "$(abspath $(ENV))/bin/python" -m replication.far_plan $(OPTIONS)

# The ready labeller, anew. It replaces the one in the package.
labeller: $(READY)
	cd book && "$(abspath $(ENV))/bin/python" -m replication.ready $(OPTIONS)

lab: $(READY)
	"$(ENV)/bin/jupyter" lab notebooks/03_transductive_finetune.md

test: $(READY)
	OMP_NUM_THREADS=1 "$(ENV)/bin/pytest" --numprocesses auto --maxprocesses 4 --dist loadfile

# With no environment of ours, it takes whatever Python and PyTorch are installed.
gpu-check:
	python3 tests/gpu_check.py $(OPTIONS)

lint: $(READY)
	"$(ENV)/bin/ruff" check .
	"$(ENV)/bin/ruff" format --check .
	rm -rf _build/lint && mkdir -p _build/lint
	set -e; for page in $$(grep -rl code-cell notebooks book --include='*.md'); do \
	  "$(ENV)/bin/jupytext" --quiet --to ipynb --output _build/lint/$$(basename $$page .md).ipynb $$page; \
	done; "$(ENV)/bin/ruff" check --no-respect-gitignore _build/lint/*.ipynb
	"$(ENV)/bin/mypy"
