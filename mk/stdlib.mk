# The built-in functions: each stdlib/*.cl is optimized once, here, and all are linked into one module.
CLANG ?= clang-$(LLVM_VERSION)
LLVM_LINK ?= llvm-link-$(LLVM_VERSION)

STDLIB_BITCODE := $(BUILD)/stdlib.bc
STDLIB_PARTS := $(patsubst %.cl,$(BUILD)/obj/%.bc,$(sort $(wildcard stdlib/*.cl)))

# Error bounds rest on each operation being rounded where it is written, hence no contraction.
# Truth values are joined with & and |, since && and || would branch.
STDLIB_FLAGS := -target spir-unknown-unknown -cl-std=CL1.2 -cl-no-stdinc -O2 -ffp-contract=off \
    -Xclang -cl-ext=-all,+cles_khr_int64,+__opencl_c_int64 \
    -fno-strict-aliasing -fwrapv -fno-vectorize -fno-slp-vectorize -fno-jump-tables -fno-ident \
    -Wall -Wno-bitwise-instead-of-logical -Werror
ifneq ($(filter 15 16,$(LLVM_VERSION)),)
STDLIB_FLAGS += -Xclang -opaque-pointers
endif

$(BUILD)/obj/stdlib/version3.bc: STDLIB_FLAGS += -cl-std=CL3.0
$(BUILD)/obj/stdlib/double_builtins.bc: STDLIB_FLAGS += -Xclang -cl-ext=+cl_khr_fp64 -fno-math-errno

$(BUILD)/obj/stdlib/%.bc: stdlib/%.cl $(wildcard stdlib/*.h) mk/stdlib.mk | check-packages
	@mkdir -p $(@D)
	$(CLANG) $(STDLIB_FLAGS) -emit-llvm -c $< -o $@

$(STDLIB_BITCODE): $(STDLIB_PARTS)
	$(LLVM_LINK) $^ -o $@

TEST_PACKAGES += python3-gmpy2 piglit

.PHONY: piglit builtin-table
piglit: all
	VC4CC_BUILD=$(BUILD) test/piglit/piglit.py -j $(shell nproc)

builtin-table: all
	VC4CC_BUILD=$(BUILD) test/stdlib/table.py docs/builtins.md
