# The runtime for a Pi: `make cross-armhf` builds it in $(BUILD)/armhf, and `make cross-arm64` likewise.
PI_PACKAGES := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross
TEST_PACKAGES += $(PI_PACKAGES) qemu-user libc6-armel-cross libgcc-s1-armel-cross

# One armhf build serves every board, so it is ARMv6 code.
ARMV6_CC := arm-linux-gnueabihf-gcc -march=armv6+fp -marm
ARMV6_START := $(BUILD)/armhf/armv6_start.o

CROSS_CFLAGS ?= -O2 -g
CROSS_CC_armhf ?= $(ARMV6_CC) -specs=mk/armv6.specs -B$(dir $(ARMV6_START))
CROSS_CC_arm64 ?= aarch64-linux-gnu-gcc
CROSS_MAKE = $(MAKE) --no-print-directory BUILD=$(BUILD)/$* CC="$(CROSS_CC_$*)" CFLAGS="$(CROSS_CFLAGS)" \
    LDFLAGS=-Wl,-z,defs CHECK_PACKAGES=no SELF_TEST_CODE=$(SELF_TEST_CODE) .EXTRA_PREREQS=$(CROSS_NEEDS_$*)
CROSS_NEEDS_armhf := $(if $(findstring armv6.specs,$(CROSS_CC_armhf)),$(ARMV6_START))

$(ARMV6_START): mk/armv6_start.S mk/armv6.specs
	@mkdir -p $(@D)
	$(ARMV6_CC) -c $< -o $@

.PHONY: cross-armhf cross-arm64
cross-armhf: $(CROSS_NEEDS_armhf)
cross-armhf cross-arm64: cross-%: $(SELF_TEST_CODE)
	+$(CROSS_MAKE) runtime

# With no ICD loader for ARM at hand, the driver's tests are linked straight to its code.
DIRECT_OPENCL_TESTS := $(addprefix $(BUILD)/opencl-,buffers events programs)
.PHONY: direct-opencl-tests
direct-opencl-tests: $(DIRECT_OPENCL_TESTS)
$(DIRECT_OPENCL_TESTS): $(BUILD)/opencl-%: $(BUILD)/obj/test/opencl/test_%.o $(RUNTIME_OBJECTS)
	$(LINK) $^ -ldl -o $@

.PHONY: tested-armhf tested-arm64
tested-armhf tested-arm64: tested-%: cross-%
	+$(CROSS_MAKE) runtime-clients direct-opencl-tests
needs-arm: tested-armhf tested-arm64 runtime-clients
