# Each part of the project adds its own rules in mk/.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Werror
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -Isrc -I. -fPIC -pthread $(WARNINGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
