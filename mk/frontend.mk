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
