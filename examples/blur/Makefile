VC4CC ?= vc4cc
include $(shell $(VC4CC) --make-include)

CPPFLAGS += $(VC4RT_CFLAGS)
LDLIBS += $(VC4RT_LIBS)

blur: main.o blur.cl.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o: blur.cl.h
