# libvc4rt (the C API and the OpenCL driver over it), vc4rt-doctor, and their builds for ARM.
RUNTIME_SOURCES := $(wildcard runtime-lite/*.c runtime-lite/opencl/*.c)
RUNTIME_OBJECTS := $(call objects,$(RUNTIME_SOURCES))
RUNTIME_FLAGS := -fvisibility=hidden -D_FILE_OFFSET_BITS=64 -ffunction-sections -fdata-sections \
    -DVC4CC_VERSION='"$(VERSION)"'
DOCTOR_OBJECTS := $(call objects,$(wildcard runtime-lite/doctor/*.c))

$(RUNTIME_OBJECTS) $(DOCTOR_OBJECTS): PART_FLAGS += $(RUNTIME_FLAGS)

.PHONY: runtime
all: runtime
runtime: $(BUILD)/libvc4rt.so $(BUILD)/vc4rt-doctor

$(BUILD)/libvc4rt.so: $(RUNTIME_OBJECTS)
	$(LINK) -shared -Wl,-soname,libvc4rt.so,--gc-sections,-Bsymbolic,-z,nodelete $^ -ldl -o $@

# The doctor's QPU programs are assembled on the build machine; a cross build is handed the result.
SELF_TEST_CODE := $(BUILD)/self_test_code.c

$(BUILD)/assemble-self-tests: $(call objects,mk/assemble_self_tests.c) $(ASSEMBLER_OBJECTS)
	$(LINK) $^ -lm -o $@

$(BUILD)/self_test_code.c: $(BUILD)/assemble-self-tests $(addprefix runtime-lite/doctor/,before.qasm after.qasm) \
    $(sort $(wildcard runtime-lite/doctor/programs/*.qasm))
	@$^ > $@

$(BUILD)/vc4rt-doctor: $(SELF_TEST_CODE) $(DOCTOR_OBJECTS) $(call objects,$(wildcard runtime-lite/*.c))
	$(LINK) -I. -Wl,--gc-sections $^ -ldl -lm -o $@

# `make cross-armhf` builds CROSS_GOALS in $(BUILD)/armhf. Debian's armhf C library needs ARMv7, so armv6
# shows only that the source suits a Pi 1 or Zero: build on the board, or name its compiler.
CROSS_GOALS ?= runtime
CROSS_CFLAGS ?= -O2 -g
CROSS_CC_armhf ?= arm-linux-gnueabihf-gcc
CROSS_CC_arm64 ?= aarch64-linux-gnu-gcc
CROSS_CC_armv6 ?= arm-linux-gnueabihf-gcc -march=armv6+fp -marm
CROSS_MAKE = $(MAKE) --no-print-directory BUILD=$(BUILD)/$* CC="$(CROSS_CC_$*)" CFLAGS="$(CROSS_CFLAGS)" \
    LDFLAGS=-Wl,-z,defs CHECK_PACKAGES=no SELF_TEST_CODE=$(SELF_TEST_CODE)

.PHONY: cross-armhf cross-arm64 cross-armv6
cross-armhf cross-arm64 cross-armv6: cross-%: $(SELF_TEST_CODE)
	+$(CROSS_MAKE) $(CROSS_GOALS)

# The tests' programs link the shared library, as users' programs do.
RUNTIME_CLIENTS := $(addprefix $(BUILD)/test/runtime/,api scenario)

.PHONY: runtime-clients
runtime-clients: $(RUNTIME_CLIENTS) $(BUILD)/libvc4emu.so $(BUILD)/libvc4simulate.so
$(RUNTIME_CLIENTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libvc4rt.so
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../..' -o $@

$(call c_tests,runtime): LDLIBS += -Wl,--disable-new-dtags
needs-runtime: runtime-clients $(BUILD)/test/cache/answer

# With no ICD loader for ARM at hand, the driver's tests are linked straight to its code.
DIRECT_OPENCL_TESTS := $(addprefix $(BUILD)/opencl-,buffers events programs)
.PHONY: direct-opencl-tests
direct-opencl-tests: $(DIRECT_OPENCL_TESTS)
$(DIRECT_OPENCL_TESTS): $(BUILD)/opencl-%: $(BUILD)/obj/test/opencl/test_%.o $(RUNTIME_OBJECTS)
	$(LINK) $^ -ldl -o $@

.PHONY: tested-armhf tested-arm64
tested-armhf tested-arm64: tested-%: cross-%
	+$(CROSS_MAKE) runtime-clients direct-opencl-tests
needs-arm: tested-armhf tested-arm64 cross-armv6 runtime-clients
TEST_PACKAGES += gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

.PHONY: runtime-speed
runtime-speed: $(BUILD)/runtime-speed $(BUILD)/vc4cc $(BUILD)/libvc4emu.so
	$(BUILD)/vc4cc --keep-going -w test/runtime/kernels.cl -o $<.bin
	$< $<.bin
$(BUILD)/runtime-speed: $(call objects,test/runtime/speed.c) $(LIBRARY)
	$(LINK) $^ -ldl -o $@
