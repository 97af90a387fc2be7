# From SPIR to a cache to a run with no compiler, as a program that ships only SPIR would go.
# From a checkout, after `make` there: make run
VC4CC ?= ../../build/vc4cc
ICD ?= ../../build/vc4rt.icd
CLANG ?= clang-15
SPIR ?= spir64
LDLIBS := -lOpenCL -lm

.PHONY: run clean
run: speech network.bc
	"$(VC4CC)" cache add cache network.bc
	OCL_ICD_VENDORS="$(ICD)" VC4RT_CACHE=cache VC4RT_COMPILER= ./speech network.bc

network.bc: network.cl
	$(CLANG) -target $(SPIR) -cl-std=CL1.2 -c -emit-llvm $< -o $@

clean:
	rm -rf speech network.bc cache
