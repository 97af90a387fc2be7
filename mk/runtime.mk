# libvc4rt: the C API and the OpenCL driver over it.
RUNTIME_SOURCES := $(wildcard runtime-lite/*.c runtime-lite/opencl/*.c)
RUNTIME_OBJECTS := $(call objects,$(RUNTIME_SOURCES))
RUNTIME_FLAGS := -fvisibility=hidden -D_FILE_OFFSET_BITS=64 -ffunction-sections -fdata-sections \
    -DVC4CC_VERSION='"$(VERSION)"'

$(RUNTIME_OBJECTS): PART_FLAGS += $(RUNTIME_FLAGS)

all: $(BUILD)/libvc4rt.so
$(BUILD)/libvc4rt.so: $(RUNTIME_OBJECTS)
	$(LINK) -shared -Wl,-soname,libvc4rt.so,--gc-sections,-Bsymbolic,-z,nodelete $^ -ldl -o $@
