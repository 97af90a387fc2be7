# The IR interpreter serves the tests of the importer and of the passes.
$(call c_tests,import) $(call c_tests,passes): $(call objects,test/ir/interpreter.c)

TEST_PACKAGES += pocl-opencl-icd
