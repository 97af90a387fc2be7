# The back end's tests run its code on the emulator, whose objects emulator.mk names later.
.SECONDEXPANSION:
$(call c_tests,codegen): $(call objects,test/codegen/generator.c test/codegen/reference.c) $$(EMULATOR_OWN_OBJECTS)
