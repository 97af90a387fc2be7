# Rules for OpenCL kernels. In a Makefile:  include $(shell vc4cc --make-include)
#
#   NAME.bin    the blob, from NAME.cl, NAME.spv, NAME.bc or NAME.ll
#   NAME.cl.h   the typed header
#   NAME.cl.o   the blob as an object, for NAME_load() in the header
#
# Any of them may be asked for under $(VC4CC_OUT). Options go in VC4CCFLAGS.
VC4CC ?= vc4cc
VC4CC_OUT ?= .
VC4CC_PREFIX := $(shell $(VC4CC) --prefix)

# A cross compiler links against the runtime built for its machine, and the Pi's package supplies it there.
vc4cc_quote = '$(subst ','\'',$(1))'
vc4cc_cross = $(VC4CC_PREFIX)/lib/vc4cc/$(shell $(CC) -dumpmachine)
vc4cc_is_cross = $(shell test -d $(call vc4cc_quote,$(vc4cc_cross)) && echo yes)
vc4cc_native_libs = -L$(call vc4cc_quote,$(VC4CC_PREFIX)/lib) -Xlinker -rpath=$(call vc4cc_quote,$(VC4CC_PREFIX)/lib)
VC4RT_CFLAGS = -I$(call vc4cc_quote,$(VC4CC_PREFIX)/include/vc4cc)
VC4RT_LIBS = $(if $(vc4cc_is_cross),-L$(call vc4cc_quote,$(vc4cc_cross)),$(vc4cc_native_libs)) -lvc4rt

# The depfiles share one folder, so that they can be found without a list of the kernels.
vc4cc_deps = $(VC4CC_OUT)/.vc4cc
vc4cc_arguments = $(VC4CCFLAGS) $< -o $@ -MD -MP -MF $(vc4cc_deps)/$(subst /,%,$@).d
vc4cc_name = $(subst .,_,$(subst -,_,$(notdir $*)))

define vc4cc_rule
$(VC4CC_OUT)/%$(1): %$(2)
	@mkdir -p $$(@D) $$(vc4cc_deps)
	$$(VC4CC) $(3) $$(vc4cc_arguments)
endef
$(foreach suffix,.cl .spv .bc .ll,$(eval $(call vc4cc_rule,.bin,$(suffix),)))
$(eval $(call vc4cc_rule,.cl.h,.cl,header --name $$(vc4cc_name)))
$(eval $(call vc4cc_rule,.cl.c,.cl,--embed $$(vc4cc_name)))
.PRECIOUS: $(VC4CC_OUT)/%.cl.c

# Without this, Make's built-in rules would take NAME.cl for a program to be linked from NAME.cl.c.
%.cl:

# Included rules must not become the default goal.
vc4cc_goal := $(.DEFAULT_GOAL)
-include $(wildcard $(vc4cc_deps)/*.d)
.DEFAULT_GOAL := $(vc4cc_goal)
