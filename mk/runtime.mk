# libvc4rt (the C API and the OpenCL driver over it) and vc4rt-doctor.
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

# The tests' programs link the shared library, as users' programs do.
RUNTIME_CLIENTS := $(addprefix $(BUILD)/test/runtime/,api scenario)

.PHONY: runtime-clients
runtime-clients: $(RUNTIME_CLIENTS) $(BUILD)/libvc4emu.so $(BUILD)/libvc4simulate.so
$(RUNTIME_CLIENTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libvc4rt.so
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../..' -o $@

$(call c_tests,runtime): LDLIBS += -Wl,--disable-new-dtags
needs-runtime: runtime-clients $(BUILD)/test/cache/answer

.PHONY: runtime-speed
runtime-speed: $(BUILD)/runtime-speed $(BUILD)/vc4cc $(BUILD)/libvc4emu.so
	$(BUILD)/vc4cc --keep-going -w test/runtime/kernels.cl -o $<.bin
	$< $<.bin
$(BUILD)/runtime-speed: $(call objects,test/runtime/speed.c) $(LIBRARY)
	$(LINK) $^ -ldl -o $@
