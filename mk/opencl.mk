# The file that tells the ICD loader where the OpenCL driver is, and the driver's tests.
all: $(BUILD)/vc4rt.icd

# It holds an absolute path, so it is looked at on every run: the checkout may have moved.
.PHONY: $(BUILD)/vc4rt.icd
$(BUILD)/vc4rt.icd: $(BUILD)/libvc4rt.so
	@library=$$(realpath $<); grep -qsxF "$$library" $@ || printf '%s\n' "$$library" > $@
