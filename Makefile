# Every target sets up what it needs inside this folder. Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
REPRO := $(BIN)/repro

# Options of the studies, as in: make table3 TRIALS=10 FUNCTIONS=f4,f14
option = $(if $(filter command line,$(origin $(1))),--$(2) '$(subst ','\'',$($(1)))')
OPTIONS = $(call option,TRIALS,trials) $(call option,FUNCTIONS,functions) $(call option,SEED,seed) $(FOLDER) $(WHERE)
WHERE = $(call option,WORKERS,workers) $(call option,SCHEDULER,scheduler) $(if $(filter-out 0 no false off,$(FRESH)),--fresh)
# When several targets share OUT, each study gets a folder inside it.
SEVERAL := $(filter all,$(MAKECMDGOALS))$(word 2,$(filter-out help test lint bench setup-r,$(MAKECMDGOALS)))
FOLDER = $(if $(call option,OUT,out),$(call option,OUT,out)$(if $(SEVERAL),/$(patsubst control-%,controls,$(@:study-%=%))))
PARTIAL := $(strip $(foreach name,TRIALS FUNCTIONS SEED DATASETS SUITES SOLVERS DIMS METHODS,$(call option,$(name),)))
READY := .venv/.core $(if $(SCHEDULER),.venv/.dask)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: $(shell sed -n 's/^\([a-z0-9-]*\):.*\#\#.*/\1/p' Makefile)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-22s %s\n", $$1, $$2}' Makefile
	@echo "Studies take TRIALS, FUNCTIONS, SEED, OUT, WORKERS, SCHEDULER (a Dask address) and FRESH=1."

quick: $(READY) ## Paper 1's Table 3 with 3 trials (about a minute)
	$(REPRO) run table3 --trials 3 $(strip $(OPTIONS))

table3: $(READY) ## Paper 1's Table 3 in full
	$(REPRO) run table3 $(strip $(OPTIONS))

reading-search: $(READY) ## The search for a reading of Smart Sampling that fits Table 3
	$(REPRO) run reading-search $(strip $(OPTIONS))

controls: $(READY) ## All of paper 1's controls; `make control-NAME` runs one (see docs/reproducing.md)
	$(REPRO) run controls $(strip $(OPTIONS))

control-%: $(READY)
	$(REPRO) run controls $* $(strip $(OPTIONS))

study-%: $(READY)
	$(REPRO) run $* $(strip $(OPTIONS))

parity: $(READY) setup-r ## Compare the Python code with live R, and write reports/parity
	$(REPRO) run parity $(strip $(call option,SEED,seed) $(FOLDER) $(WHERE))

setup-r: .venv/.r ## Install R into .r (about 2 GB), unless a working R is at hand
	$(REPRO) setup-r

table1: $(READY) ## Paper 2's Table 1: errors (takes DATASETS, and UCR_DIR for a local copy of the data)
	$(REPRO) run table1 $(strip $(OPTIONS) $(call option,DATASETS,datasets))

table2: $(READY) ## Paper 2's Table 2: evaluations and time, on one idle core
	$(REPRO) run table2 $(strip $(call option,TRIALS,trials) $(call option,SEED,seed) $(FOLDER) \
		$(call option,DATASETS,datasets))

compare: $(READY) .venv/.bench ## The guided search beside its peers (takes SUITES, SOLVERS and DIMS; up to two hours of one core)
	$(REPRO) run compare $(strip $(OPTIONS) $(call option,SUITES,suites) $(call option,SOLVERS,solvers) \
		$(call option,DIMS,dims))

audit: $(READY) .venv/.audit ## Diagnose the bias of mealpy's methods (takes METHODS; 40 minutes of one core)
	$(REPRO) run audit $(strip $(call option,METHODS,methods) $(call option,SEED,seed) $(FOLDER) $(WHERE))

report: $(READY) ## Build reports/README.md and reports/index.html from the stored rows
	$(REPRO) report $(wordlist 2,999,$(call option,OUT,))

article: $(READY) .venv/.article ## Build reports/article/article.pdf from the stored rows
	$(REPRO) article $(wordlist 2,999,$(call option,OUT,))

all: table3 reading-search controls table1 table2 parity audit compare $(if $(PARTIAL),,article report) ## Run every study, and build the article and report if they are full

test: .venv/.test setup-r ## Run the tests, those against live R included
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test ## Run ruff on everything and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.bench setup-r ## Time repro beside its peers, and write docs/speed.md
	$(BIN)/python benchmarks $(ONLY)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("repro needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

# One stamp for each extra in pyproject.toml.
.venv/.%: .venv/.core
	$(PIP) --editable '.[$*]'
	@touch $@
