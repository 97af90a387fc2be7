# The front end: the programs that it runs, and the files that it carries.
CLANG ?= clang-$(LLVM_VERSION)
LLVM_SPIRV ?= llvm-spirv-$(LLVM_VERSION)
SPIRV_NAMES ?= /usr/include/spirv/unified1/spirv.json

$(call objects,src/frontend/clang.c): PART_FLAGS += -DVC4CC_CLANG='"$(CLANG)"'
$(call objects,src/frontend/spirv.c): PART_FLAGS += -DVC4CC_LLVM_SPIRV='"$(LLVM_SPIRV)"'

$(eval $(call embed,stdlib,$(BUILD)/stdlib.bc))
$(eval $(call embed,spirv_json,$(SPIRV_NAMES)))
# If it is missing, this names its package.
$(SPIRV_NAMES): | check-packages

BUILD_PACKAGES += spirv-headers
# Debian 12 has the translator for no later LLVM.
TEST_PACKAGES += llvm-spirv-15

# Loading all of libLLVM.so takes a quarter of a small kernel's compile time, so the command carries the parts
# that it uses. LLVM_LINKAGE=shared is for systems without the static libraries.
LLVM_LINKAGE ?= static
ifeq ($(LLVM_LINKAGE),static)
LLVM_PARTS := analysis bitwriter irreader linker passes
$(BUILD)/vc4cc: private LLVM_LIBS = -Wl,--gc-sections \
    $(shell $(LLVM_CONFIG) --link-static --ldflags --libs --system-libs $(LLVM_PARTS)) -lstdc++
BUILD_PACKAGES += zlib1g-dev $(if $(filter 15,$(LLVM_VERSION)),,libzstd-dev)
endif
