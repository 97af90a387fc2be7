# `make test` installs what is missing, builds, and runs every test.
# `make test ONLY="ir cli"` builds and runs those folders of test/, and installs nothing.
TEST_AREAS := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard test/*/test_*.c test/*/test_*.py)))))
CHOSEN_AREAS := $(or $(ONLY),$(TEST_AREAS))
C_TESTS := $(call c_tests,*)

.PHONY: test test-programs $(addprefix needs-,$(TEST_AREAS))

# A fragment adds what else its tests use as prerequisites of needs-AREA.
$(foreach area,$(TEST_AREAS),\
    $(eval needs-$(area): $(call c_tests,$(area)) $(if $(wildcard test/$(area)/test_*.py),all)))

test-programs: $(addprefix needs-,$(CHOSEN_AREAS))

$(BUILD)/obj/test/%.o: PART_FLAGS += $(LLVM_FLAGS)

# Objects that a fragment adds as prerequisites are linked in; so are the LDLIBS that it sets.
$(C_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) $(LIBRARY_LIBS) -Wl,-rpath,'$$ORIGIN/../..' -o $@

ifdef ONLY
test: test-programs
endif
test:
ifndef ONLY
	@scripts/debian-packages install $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(PARALLEL) test-programs
endif
	@VC4CC_BUILD=$(BUILD) test/run $(addprefix test/,$(CHOSEN_AREAS))
