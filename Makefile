.PHONY: setup lint test demo

setup:
	@tools/env/setup.sh

lint: setup
	tools/with-env ruff check .
	tools/with-env ruff format --check .
	tools/with-env mypy

test: lint
	tools/with-env python -m pytest

# make demo [INPUT=video BOX=x,y,w,h] [FOLLOW=1] [MODEL=name]. The shell expands the values, so spaces are safe.
demo: setup
	@tools/with-env python -m siam_tracker_ros.ros.demo \
		$${INPUT:+"--input=$$INPUT"} $${BOX:+"--box=$$BOX"} $${MODEL:+"--model=$$MODEL"} \
		$(if $(filter-out 0,$(FOLLOW)),--follow)
