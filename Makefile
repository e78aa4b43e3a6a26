# The README's commands. CMake does the building; docs/install.md has the details.
#   make build CMAKE_ARGS=-DDIATILE_CUDA=OFF
#   make test CTEST_ARGS='-R Accuracy'
#   make bundle PYTHON=python3.12
.PHONY: build demo test test-install bundle setup lint format clean
.NOTPARALLEL:

IN_ENVIRONMENT := scripts/in-environment.sh
PYTEST := $(IN_ENVIRONMENT) env PYTHONPATH="$(CURDIR)/build/python" .cache/python/bin/python -m pytest

build:
	@$(IN_ENVIRONMENT) scripts/build.sh $(CMAKE_ARGS)

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@build/bin/diatile-demo build/pattern.png

test: setup build
	@$(IN_ENVIRONMENT) ctest --preset default --parallel $$(nproc) $(CTEST_ARGS)
	@$(PYTEST) $(PYTEST_ARGS)

test-install: setup build
	@$(IN_ENVIRONMENT) scripts/python-setup.sh packaging
	@$(PYTEST) tests/install $(PYTEST_ARGS)

bundle: setup build
	@$(IN_ENVIRONMENT) scripts/bundle.sh

setup:
	@scripts/setup.sh test
	@$(IN_ENVIRONMENT) scripts/python-setup.sh test

lint:
	@scripts/setup.sh lint
	@$(IN_ENVIRONMENT) scripts/python-setup.sh test
	@$(IN_ENVIRONMENT) scripts/configure.sh $(CMAKE_ARGS) >/dev/null
	@$(IN_ENVIRONMENT) scripts/lint.sh

format:
	@scripts/lint.sh --format

clean:
	rm -rf build build-sanitize dist
