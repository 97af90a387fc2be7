# The file that tells the ICD loader where the OpenCL driver is, and the driver's tests.
all: $(BUILD)/vc4rt.icd

# It holds an absolute path, so it is looked at on every run: the checkout may have moved.
.PHONY: $(BUILD)/vc4rt.icd
$(BUILD)/vc4rt.icd: $(BUILD)/libvc4rt.so
	@library=$$(realpath $<); grep -qsxF "$$library" $@ || printf '%s\n' "$$library" > $@

TEST_PACKAGES += ocl-icd-opencl-dev clinfo piglit clblast-tests python3-pyopencl pocl-opencl-icd

# Programs that reach the driver through the loader.
OPENCL_CLIENTS := $(BUILD)/test/cache/answer $(BUILD)/bench/host_time
$(OPENCL_CLIENTS): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(LINK) $^ -lOpenCL -o $@
$(call c_tests,opencl): LDLIBS += -lOpenCL

needs-cache: $(BUILD)/test/cache/answer
needs-opencl: all $(if $(findstring -fsanitize,$(CFLAGS)),,$(BUILD)/threads-tsan)

# It holds the runtime itself, and so lies beside the emulator.
$(BUILD)/threads-tsan: test/opencl/test_threads.c test/opencl/client.h $(BUILD)/libvc4rt.so
	$(CC) $(BASE_FLAGS) $(RUNTIME_FLAGS) -O0 -g1 -fsanitize=thread $< $(RUNTIME_SOURCES) -ldl -o $@

.PHONY: bench-host
bench: bench-host
bench-host: all $(BUILD)/bench/host_time
	$(BENCH_ENVIRONMENT) $(BUILD)/bench/host_time
