# `make lint`: formatting and static checks, for C and for Python.
LINT_PACKAGES := clang-format clang-tidy flake8 mypy
C_FILES = $(call files_under,src runtime-lite test mk,%.c %.h)
BENCH_SCRIPTS := $(addprefix bench/,run profile chart compile-time emulator-speed forms large-kernels)

.PHONY: lint lint-format lint-python lint-tidy
lint:
	@scripts/debian-packages install $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) $(PARALLEL) --keep-going BUILD=$(BUILD)/tidy TIDY=yes lint-format lint-python lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(wildcard examples/*/*.[ch])

lint-python:
	flake8 bench examples stdlib test test/run $(BENCH_SCRIPTS)
	mypy $(BENCH_SCRIPTS) $(call files_under,bench examples stdlib,%.py)

# clang-tidy takes the compiler's place, so each file is checked with its own flags, and only after a change.
ifdef TIDY
lint-tidy: $(call objects,$(filter %.c,$(C_FILES)))
# At the analyzer's default depth, this step alone would take a third of CI's time.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=50000
COMPILE = @clang-tidy --quiet $< -- $(filter-out -W% -O%,$(COMPILE_FLAGS)) $(TIDY_FLAGS) && \
    $(CC) $(COMPILE_FLAGS) -MM -MP -MT $@ -MF $(@:.o=.d) $< && touch $@
endif
