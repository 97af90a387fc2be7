# `make fuzz` runs libFuzzer on each of our parsers in turn, under ASan and UBSan:
#     make fuzz FUZZ=npy FUZZ_LIMIT=-max_total_time=3600
FUZZ ?= $(patsubst test/fuzz/fuzz_%.c,%,$(wildcard test/fuzz/fuzz_*.c))
FUZZ_LIMIT ?= -max_total_time=60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -Wno-string-conversion -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

FUZZED_SOURCES := $(wildcard src/support/*.c src/ir/*.c) src/qpu/eval.c src/qpu/isa.c src/mangling/signature.c \
    src/codegen/blob_writer.c $(addprefix src/cli/,case_file.c element.c files.c npy.c options.c values.c) \
    $(addprefix runtime-lite/,blob_reader.c cache_entry.c file.c hash.c text.c)

.PHONY: fuzz
fuzz:
	@scripts/debian-packages install $(BUILD_PACKAGES) python3-numpy
	@$(MAKE) $(PARALLEL) all
	@$(MAKE) $(PARALLEL) BUILD=$(FUZZ_BUILD) CC=clang-$(LLVM_VERSION) CFLAGS="$(FUZZ_CFLAGS)" \
	    $(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ))
	VC4CC_BUILD=$(BUILD) $(PYTHON) -B test/fuzz/campaign.py $(FUZZ_BUILD) $(FUZZ_LIMIT) $(FUZZ)

$(BUILD)/libfuzzed.a: $(call objects,$(FUZZED_SOURCES))
	@rm -f $@
	@$(AR) qcsT $@ $^

.PRECIOUS: $(BUILD)/obj/test/fuzz/%.o
$(BUILD)/fuzz_%: $(BUILD)/obj/test/fuzz/fuzz_%.o $(BUILD)/libfuzzed.a
	$(LINK) -fsanitize=fuzzer $^ -lcjson -lm -o $@
