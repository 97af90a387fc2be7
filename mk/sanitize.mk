# `make test-sanitized [ONLY=AREA]`: the tests under AddressSanitizer and UndefinedBehaviorSanitizer.
# GCC's warnings misfire on instrumented code, and the ordinary build has them.
SANITIZED_CFLAGS := -O1 -g1 -w -fsanitize=address,undefined -fno-sanitize-recover=all
# The ARM builds have no sanitizer, so their tests would only repeat.
SANITIZED_AREAS = $(filter-out arm,$(CHOSEN_AREAS))

.PHONY: test-sanitized
test-sanitized:
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/sanitized CFLAGS="$(SANITIZED_CFLAGS)" ONLY="$(SANITIZED_AREAS)" test-programs
	@VC4CC_BUILD=$(BUILD)/sanitized VC4CC_SANITIZED="$$($(CC) -print-file-name=libasan.so)" \
	    test/run $(addprefix test/,$(SANITIZED_AREAS))
