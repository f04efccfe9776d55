.PHONY: setup test lint

setup:
	@tools/env/setup.sh

lint: setup
	tools/with-env ruff check .
	tools/with-env ruff format --check .
	tools/with-env mypy

test: lint
	tools/with-env python -m pytest
