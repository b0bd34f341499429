# Short names for the usual jobs. CMake does the building.
#
#   make                       build $(BUILD)/tacho
#   make demo                  profile an example with record and with count, and show the reports
#   make test                  unit, end-to-end and viewer tests; PYTEST_FLAGS='-k signal' picks some
#   make install PREFIX=DIR    install into a folder, which may be moved afterwards
#   make package               a .deb, an RPM and a source tarball that needs no Node, in $(BUILD)
#   make bench                 speed and memory beside native, perf and callgrind;
#                              BENCH_FLAGS=--quick omits callgrind, and BENCH_FLAGS='--only read' picks one table
#   make fuzz                  run each libFuzzer target for FUZZ_SECONDS
#   make soak                  SOAK_ROUNDS runs under kills, a full disk and low limits, from SOAK_SEED on
#   make lint                  format, lint and type checks
#   make clean
BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 30
SOAK_ROUNDS ?= 200
SOAK_SEED ?= 0
JOBS ?= $(shell nproc)
# The system's Python is the one that sees the system's pytest and mypy.
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory

configure = cmake -S . -B "$(BUILD)" --log-level=WARNING -DTACHO_TESTS=$(1) $(CMAKE_FLAGS)
compile = cmake --build "$(BUILD)" --parallel $(JOBS)
# The tools that test and check the viewer. The build has its own copy of what it bundles.
viewer_tools = test viewer/node_modules/.package-lock.json -nt viewer/package-lock.json || \
	(cd viewer && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)

.PHONY: all demo test install package bench fuzz soak lint clean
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
	@printf '\n== tacho record: where the time goes\n'
	"$(BUILD)/tacho" record -q -o "$(BUILD)/demo/record.tacho" "$(BUILD)/demo/solver" 400 600
	"$(BUILD)/tacho" report --limit 12 "$(BUILD)/demo/record.tacho"
	@printf '\n== tacho count: every instruction and call\n'
	"$(BUILD)/tacho" count -q -o "$(BUILD)/demo/count.tacho" "$(BUILD)/demo/solver" 200 300
	"$(BUILD)/tacho" report --limit 12 "$(BUILD)/demo/count.tacho"
	@printf '\nFor the call tree:  %s\n' "$(BUILD)/tacho report --view tree $(BUILD)/demo/record.tacho"
	@echo "For the call graph: $(BUILD)/tacho report --view graph $(BUILD)/demo/count.tacho"

test:
	@scripts/install-packages build test package
	$(call configure,ON)
	$(compile)
	cd "$(BUILD)" && ctest --output-on-failure --no-tests=error --parallel $(JOBS)
	TACHO="$(BUILD)/tacho" $(PYTHON) -m pytest $(PYTEST_FLAGS)
	@$(viewer_tools)
	TACHO="$$(realpath "$(BUILD)/tacho")" npm --prefix viewer test

# Only some shells expand the tilde of PREFIX=~/.local.
install: all
	cmake --install "$(BUILD)" --prefix "$(patsubst ~/%,$$HOME/%,$(PREFIX))"

# CPack works in a temporary folder, since rpmbuild refuses a path with spaces.
package: all
	@scripts/install-packages package
	scripts/source-tarball "$(BUILD)"
	cd "$(BUILD)" && umask 022 && stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
		cpack -B "$$stage" && mv --verbose "$$stage"/tacho* .

bench: all
	@scripts/install-packages bench
	@$(viewer_tools)
	$(PYTHON) bench/run.py --tacho "$(BUILD)/tacho" --folder "$(BUILD)/bench" $(BENCH_FLAGS)

fuzz:
	@scripts/install-packages build test fuzz
	CC=clang cmake -S . -B "$(BUILD)/fuzz" --log-level=WARNING -DTACHO_FUZZ=ON -DTACHO_SANITIZE=ON
	cmake --build "$(BUILD)/fuzz" --parallel $(JOBS) --target fuzzers
	tests/fuzz/run "$(BUILD)/fuzz" $(FUZZ_SECONDS)

soak: all
	@scripts/install-packages soak
	$(PYTHON) tests/soak/soak.py --tacho "$(BUILD)/tacho" --rounds $(SOAK_ROUNDS) --seed $(SOAK_SEED)

# clang-tidy needs the generated headers, so this builds first.
lint:
	@scripts/install-packages build test lint
	$(call configure,ON)
	$(compile)
	@$(viewer_tools)
	PYTHON="$(PYTHON)" scripts/lint "$(BUILD)"

clean:
	rm -rf "$(BUILD)" build-sanitize
