# The emulator, and the library that `vc4cc simulate` preloads.
EMULATOR_OWN_OBJECTS := $(call objects,$(wildcard src/emulator/*.c))
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
EMULATOR_OWN_OBJECTS += $(BUILD)/obj/src/emulator/execute_avx2.o
endif
EMULATOR_OBJECTS := $(EMULATOR_OWN_OBJECTS) \
    $(call objects,$(addprefix src/qpu/,isa.c eval.c rules.c disassemble.c) src/support/arena.c)

# It computes with the host's floats rounding toward zero, and views its byte arrays as words.
$(EMULATOR_OWN_OBJECTS): PART_FLAGS += -frounding-math -fno-math-errno -fno-strict-aliasing \
    -Wno-psabi

$(BUILD)/obj/src/emulator/execute_avx2.o: src/emulator/execute.c | check-packages
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -mavx2 -DQPU_RUN=qpu_run_avx2 -MMD -MP -c $< -o $@

all: $(BUILD)/libvc4emu.so
$(BUILD)/libvc4emu.so: $(EMULATOR_OBJECTS) src/emulator/exports.map
	$(LINK) -shared $(EMULATOR_OBJECTS) -Wl,--version-script=src/emulator/exports.map -lm -o $@

SIMULATE_OBJECTS := $(call objects,$(wildcard src/emulator/simulate/*.c)) $(EMULATOR_OBJECTS)

all: $(BUILD)/libvc4simulate.so
$(BUILD)/libvc4simulate.so: $(SIMULATE_OBJECTS) src/emulator/simulate/exports.map
	$(LINK) -shared $(SIMULATE_OBJECTS) -Wl,--version-script=src/emulator/simulate/exports.map \
	    -Wl,-soname,libbcm_host.so -ldl -lm -o $@

$(call c_tests,emulator): $(EMULATOR_OWN_OBJECTS)
