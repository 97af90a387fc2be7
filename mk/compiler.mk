# The compiler's library and the vc4cc command.
LLVM_SOURCES := $(call files_under,src/frontend src/mangling,%.c)
COMPILER_SOURCES := $(wildcard src/*.c) $(LLVM_SOURCES) \
    $(call files_under,$(addprefix src/,support qpu ir normalize regalloc codegen),%.c)
COMMAND_SOURCES := $(filter-out src/cli/main.c,$(wildcard src/cli/*.c))

$(call objects,$(LLVM_SOURCES)): PART_FLAGS += $(LLVM_FLAGS)
$(call objects,$(wildcard src/cli/*.c)): PART_FLAGS += -DVC4CC_VERSION='"$(VERSION)"'

# src/codegen/divide.qasm becomes embedded_divide_qasm.
$(foreach file,$(call files_under,src,%.qasm),$(eval $(call embed,$(subst .,_,$(notdir $(file))),$(file))))

$(LIBRARY): $(call objects,$(COMPILER_SOURCES) $(COMMAND_SOURCES) $(wildcard runtime-lite/*.c))
	@rm -f $@
	@$(AR) qcsT $@ $(filter %.o,$^)

all: $(BUILD)/vc4cc
$(BUILD)/vc4cc: $(call objects,src/cli/main.c) $(LIBRARY)
	$(LINK) $^ $(LIBRARY_LIBS) -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib' -o $@
