# `make demo`: examples/blur, built against this tree. Its own Makefile builds it against an installed one.
DEMO := $(BUILD)/examples/blur
DEMO_KERNEL := examples/blur/blur.cl examples/blur/filter.h

.PHONY: demo
demo: packages
	@echo "Building vc4cc and the example"
	@$(MAKE) $(PARALLEL) --silent all $(DEMO)/blur
	$(DEMO)/blur

$(DEMO)/blur.cl.h: $(DEMO_KERNEL) $(BUILD)/vc4cc $(BUILD)/vc4cc-header
	@mkdir -p $(@D)
	$(BUILD)/vc4cc header $< -o $@

$(DEMO)/blur.cl.c: $(DEMO_KERNEL) $(BUILD)/vc4cc
	@mkdir -p $(@D)
	$(BUILD)/vc4cc --embed blur $< -o $@

$(DEMO)/blur: examples/blur/main.c $(DEMO)/blur.cl.c $(DEMO)/blur.cl.h $(BUILD)/libvc4rt.so
	$(LINK) $(WARNINGS) -Iruntime-lite -I$(DEMO) $(filter-out %.h,$^) -Wl,-rpath,'$$ORIGIN/../..' -o $@
