# The README's commands. CMake does the building; docs/install.md has the details.
#   make build CMAKE_ARGS=-DDIATILE_CUDA=OFF
#   make test CTEST_ARGS='-R Accuracy'
.PHONY: build demo test bundle setup lint format clean
.NOTPARALLEL:

IN_ENVIRONMENT := scripts/in-environment.sh

build:
	@$(IN_ENVIRONMENT) scripts/build.sh $(CMAKE_ARGS)

demo: setup build
	@build/bin/diatile-demo

test: setup build
	@$(IN_ENVIRONMENT) ctest --preset default --parallel $$(nproc) $(CTEST_ARGS)

bundle: build
	@$(IN_ENVIRONMENT) scripts/bundle.sh

setup:
	@scripts/setup.sh

lint:
	@scripts/setup.sh lint
	@$(IN_ENVIRONMENT) scripts/lint.sh

format:
	@scripts/lint.sh --format

clean:
	rm -rf build build-sanitize dist
