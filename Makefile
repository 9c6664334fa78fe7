# Each target sets up what it needs in .venv. Pass Snakemake options as in: make run ARGS=-n
PYTHON ?= python$(shell cat .python-version)
CONFIG ?= config/config.yaml
BIN := .venv/bin

.PHONY: run test lint docs test-slurm test-lowest bench bench-accuracy

run: .venv/installed
	$(BIN)/npgene run "$(CONFIG)" $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: .venv/installed-docs
	rm -rf build/manual && mkdir -p build/manual
	tar -c README.md CHANGELOG.md CITATION.cff LICENSE docs/*.md config/README.md \
	    config/example/README.md config/example/LICENSE.* workflow/profiles | tar -xC build/manual
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --config-file docs/mkdocs.yml

# Slurm's plugin has an environment of its own: with it, every Snakemake start looks for a cluster.
test-slurm: .venv/installed-dev .venv-slurm/installed
	$(BIN)/pytest -m slurm tests/workflow/test_slurm.py

test-lowest: .venv-lowest/installed
	rm -rf build/lowest
	.venv-lowest/bin/npgene demo build/lowest
	test -s build/lowest/results/index.html

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.others

bench-accuracy: .venv/installed
	$(BIN)/python -m benchmarks.cohorts
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.guarantee
	$(BIN)/python -m benchmarks.designs
	$(BIN)/python -m benchmarks.combined
	$(BIN)/python -m benchmarks.screening
	$(BIN)/python -m benchmarks.cross
	$(BIN)/python -m benchmarks.sites
	$(BIN)/python -m benchmarks.clinic

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q npgene
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

.venv-slurm/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-slurm
	.venv-slurm/bin/pip install --quiet --constraint constraints.txt --editable ".[slurm]"
	touch $@

# Each `>=` of the dependencies becomes `==`, so bounds that contradict each other fail here too.
.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) -c 'import sys, tomllib; \
	    print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
	    < pyproject.toml | sed 's/>=/==/' > .venv-lowest/lowest.txt
	.venv-lowest/bin/pip install --quiet --requirement .venv-lowest/lowest.txt --editable .
	touch $@
