.PHONY: setup lint test demo

setup:
	@tools/env/setup.sh

lint: setup
	tools/with-env ruff check .
	tools/with-env ruff format --check .
	tools/with-env mypy

test: lint
	tools/with-env python -m pytest

# make demo [INPUT=video BOX=x,y,w,h] [FOLLOW=1]. The values go through the environment, so any name is safe.
demo: setup
	@tools/with-env python -m siam_tracker_ros.ros.demo \
		$${INPUT:+"--input=$$INPUT"} $${BOX:+"--box=$$BOX"} $(if $(filter-out 0,$(FOLLOW)),--follow)
