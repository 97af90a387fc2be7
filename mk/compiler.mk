# The compiler's library and the vc4cc command.
LLVM_SOURCES := $(call files_under,src/frontend src/mangling,%.c)
COMPILER_SOURCES := $(wildcard src/*.c) $(LLVM_SOURCES) \
    $(call files_under,$(addprefix src/,support qpu ir normalize regalloc codegen),%.c)
COMMAND_SOURCES := $(filter-out src/cli/main.c,$(wildcard src/cli/*.c))

$(call objects,$(LLVM_SOURCES)): PART_FLAGS += $(LLVM_FLAGS)
$(call objects,$(call files_under,src/cli,%.c)): PART_FLAGS += $(LLVM_FLAGS) -DVC4CC_VERSION='"$(VERSION)"'

# The hand-written routines are assembled here, once.
ASSEMBLER_OBJECTS := $(call objects,runtime-lite/file.c src/support/arena.c $(wildcard src/qpu/*.c))
$(BUILD)/assemble-routines: $(call objects,mk/assemble_routines.c) $(ASSEMBLER_OBJECTS)
	$(LINK) $^ -lm -o $@
$(BUILD)/routine_table.c: $(BUILD)/assemble-routines $(wildcard src/normalize/routines/*.qasm)
	@$< src/normalize/routines > $@
$(LIBRARY): $(BUILD)/obj/routine_table.o
$(BUILD)/obj/routine_table.o: $(BUILD)/routine_table.c
	$(CC) $(BASE_FLAGS) $(CFLAGS) -c $< -o $@

$(LIBRARY): $(call objects,$(COMPILER_SOURCES) $(COMMAND_SOURCES) $(wildcard runtime-lite/*.c))
	@rm -f $@
	@$(AR) qcsT $@ $(filter %.o,$^)

BUILD_PACKAGES += libclang-$(LLVM_VERSION)-dev ocl-icd-libopencl1
COMMANDS := $(addprefix $(BUILD)/,vc4cc vc4cc-header vc4cc-opencl)

all: $(COMMANDS)
$(BUILD)/vc4cc: $(call objects,src/cli/main.c)
$(BUILD)/vc4cc-header: $(call objects,$(wildcard src/cli/header/*.c))
$(BUILD)/vc4cc-header: LDLIBS += -lclang
$(BUILD)/vc4cc-opencl: $(call objects,src/cli/opencl/main.c)
$(BUILD)/vc4cc-opencl: LDLIBS += -l:libOpenCL.so.1
$(COMMANDS): $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(LIBRARY) $(LDLIBS) $(LIBRARY_LIBS) -o $@
