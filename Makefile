PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(abspath playbooks/collections)
TOOLS := $(VENV)/installed

.PHONY: demo lab test unit lint bench

demo: $(TOOLS)  ## Show the incidents on a lab cluster, and fix them
	@PYTHONPATH=tests $(VENV)/bin/python -m lab demo

lab: $(TOOLS)  ## Open a shell whose inventory is that lab
	@PYTHONPATH=tests $(VENV)/bin/python -m lab shell

test: $(TOOLS)  ## Unit tests, lab tests and molecule
	@PYTHONPATH=tests $(VENV)/bin/python -m lab prepare
	$(VENV)/bin/pytest tests/unit tests/integration --numprocesses=2 --dist=worksteal --durations=10

unit: $(TOOLS)  ## Needs no root
	$(VENV)/bin/pytest -q tests/unit

bench: $(TOOLS)  ## Takes about an hour on two cores. PARTS=sweep runs one part.
	@PYTHONPATH=tests:playbooks/collections $(VENV)/bin/python -m bench $(PARTS)

lint: $(TOOLS)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/ansible-lint --offline
	$(VENV)/bin/antsibull-changelog lint-changelog-yaml changelogs/changelog.yaml
	tests/sanity.sh

$(TOOLS): requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: set PYTHON")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { apt-get update -qq; apt-get install -y -qq python3-venv; }
	@echo "Installing Ansible and the test tools into $(VENV) (once, about a minute)"
	@$(PYTHON) -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
