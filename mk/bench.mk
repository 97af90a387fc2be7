# `make bench` prints the figures of docs/performance.md; `make chart` also redraws its chart.
BENCH_ENVIRONMENT = OCL_ICD_VENDORS="$(abspath $(BUILD))/vc4rt.icd" VC4RT_COMPILER="$(abspath $(BUILD))/vc4cc" \
    VC4RT_DEVICE=emulator VC4RT_CACHE="$(abspath $(BUILD))/bench-cache"

.PHONY: bench bench-kernels chart
bench: bench-kernels
	$(BENCH_ENVIRONMENT) bench/run --suite bench/everyday
	$(BENCH_ENVIRONMENT) bench/forms
	bench/compile-time --vc4cc $(BUILD)/vc4cc --clang clang-$(LLVM_VERSION)
	bench/large-kernels --vc4cc $(BUILD)/vc4cc

bench-kernels:
	@scripts/debian-packages install $(BUILD_PACKAGES) python3-numpy
	@$(MAKE) $(PARALLEL) --silent all
	@rm -rf $(BUILD)/bench-cache
	$(BENCH_ENVIRONMENT) bench/run | tee $(BUILD)/bench.txt
	@grep -Eq '^([0-9]+) of \1 right' $(BUILD)/bench.txt

chart: bench-kernels
	bench/chart < $(BUILD)/bench.txt > docs/performance.svg
