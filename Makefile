# Short names for the usual jobs. CMake does the building.
#
#   make                       build $(BUILD)/tacho
#   make demo                  profile an example and show the report
#   make test                  unit and end-to-end tests; PYTEST_FLAGS='-k signal' picks some
#   make install PREFIX=DIR    install into a folder, which may be moved afterwards
#   make bench                 speed and memory beside native and callgrind; BENCH_FLAGS=--quick omits callgrind
#   make lint                  format, lint and type checks
#   make clean
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# The system's Python is the one that sees the system's pytest and mypy.
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory

configure = cmake -S . -B "$(BUILD)" --log-level=WARNING -DTACHO_TESTS=$(1) $(CMAKE_FLAGS)
compile = cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all demo test install bench lint clean
.NOTPARALLEL:

# A user without root may have the libraries elsewhere, so CMake has the last word on what is missing.
all:
	@scripts/install-packages build || echo "Trying to build without them."
	$(call configure,OFF)
	$(compile)

demo: all
	@scripts/install-packages demo
	mkdir -p "$(BUILD)/demo"
	gfortran -g -O2 -fno-inline -J "$(BUILD)/demo" examples/solver.f90 -o "$(BUILD)/demo/solver"
	"$(BUILD)/tacho" count -q -o "$(BUILD)/demo/solver.tacho" "$(BUILD)/demo/solver" 200 300
	"$(BUILD)/tacho" report "$(BUILD)/demo/solver.tacho"
	@echo "For the call graph: $(BUILD)/tacho report --view graph $(BUILD)/demo/solver.tacho"

test:
	@scripts/install-packages build test
	$(call configure,ON)
	$(compile)
	cd "$(BUILD)" && ctest --output-on-failure --no-tests=error --parallel $(JOBS)
	TACHO="$(BUILD)/tacho" $(PYTHON) -m pytest $(PYTEST_FLAGS)

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

bench: all
	@scripts/install-packages bench
	$(PYTHON) bench/run.py --tacho "$(BUILD)/tacho" --folder "$(BUILD)/bench" $(BENCH_FLAGS)

# clang-tidy needs the generated headers, so this builds first.
lint:
	@scripts/install-packages build test lint
	$(call configure,ON)
	$(compile)
	PYTHON="$(PYTHON)" scripts/lint "$(BUILD)"

clean:
	rm -rf "$(BUILD)" build-sanitize
