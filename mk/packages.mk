# Debian packages: `make` names the missing ones; `make demo` and `make test` install them.
.PHONY: check-packages packages
CHECK_PACKAGES ?= yes

check-packages:
ifeq ($(CHECK_PACKAGES),yes)
	@scripts/debian-packages check $(BUILD_PACKAGES)
endif

packages:
	@scripts/debian-packages install $(BUILD_PACKAGES)

# A second make, with a job for each core unless the first was told how many to run.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
