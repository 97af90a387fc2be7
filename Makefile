# Each part of the project adds its own rules in mk/; docs/contributing.md says how.
BUILD ?= build
CFLAGS ?= -O2 -g
LLVM_VERSION ?= 15
LLVM_CONFIG ?= llvm-config-$(LLVM_VERSION)
PYTHON := /usr/bin/python3
VERSION := 0.1.0

WARNINGS := -Wall -Wextra -Wconversion -Werror
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -Isrc -I. -fPIC -fno-semantic-interposition -pthread \
    -ffile-prefix-map="$(CURDIR)"=. $(WARNINGS)
COMPILE_FLAGS = $(BASE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS)
COMPILE = $(CC) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed

# Asked for on first use, since `make demo` may have to install LLVM before it can answer.
LLVM_FLAGS = $(eval LLVM_FLAGS := -isystem $(shell $(LLVM_CONFIG) --includedir))$(LLVM_FLAGS)
LLVM_LIBS = $(eval LLVM_LIBS := $(shell $(LLVM_CONFIG) --ldflags --libs))$(LLVM_LIBS)

# Debian packages; a fragment appends those that it needs.
BUILD_PACKAGES := gcc libc6-dev clang-$(LLVM_VERSION) llvm-$(LLVM_VERSION)-dev libcjson-dev libxxhash-dev \
    opencl-c-headers
TEST_PACKAGES := python3-numpy ocl-icd-libopencl1

# Everything that the command and the C tests may call. As an archive, it gives each only what it uses.
LIBRARY := $(BUILD)/libvc4cc.a
LIBRARY_LIBS = $(LLVM_LIBS) -lcjson -ldl -lm

# $(call files_under,FOLDERS,PATTERN)
files_under = $(sort $(foreach entry,$(wildcard $(addsuffix /*,$(1))),\
    $(filter $(2),$(entry)) $(call files_under,$(entry),$(2))))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
# $(call c_tests,AREA): the programs made from test/AREA/test_*.c
c_tests = $(patsubst %.c,$(BUILD)/%,$(wildcard test/$(1)/test_*.c))

# $(eval $(call embed,NAME,FILE)) puts FILE and a closing NUL in the library, as
#     extern const char embedded_NAME[];
#     extern const uint32_t embedded_NAME_size;
define embed
$(LIBRARY): $(BUILD)/obj/embedded/$(1).o
$(BUILD)/obj/embedded/$(1).o: mk/embed.S $(2)
	@mkdir -p $$(@D)
	$$(CC) -DNAME=embedded_$(1) -DSIZE=embedded_$(1)_size -DPATH='"$(2)"' -c $$< -o $$@
endef

.DELETE_ON_ERROR:
.PHONY: all clean
all: check-packages

$(BUILD)/obj/%.o: %.c | check-packages
	@mkdir -p $(@D)
	$(COMPILE)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(call files_under,$(BUILD)/obj,%.d)
