# `make install` and `make deb`. The scripts in packaging/ lay the files out.
PREFIX ?= /usr/local
TEST_PACKAGES += cmake g++ pkgconf oclgrind pocl-opencl-icd groff-base dpkg-dev

# Through the environment, a path may hold any character.
export PREFIX DESTDIR

PACK = packaging/deb $(BUILD) $(VERSION) $(LLVM_VERSION) $(BUILD)

.PHONY: install uninstall deb deb-armhf deb-arm64 pi-runtimes
pi-runtimes: cross-armhf cross-arm64

# `make pi-runtimes install` also installs the libraries that cross-compiled programs link against.
install: all $(filter pi-runtimes,$(MAKECMDGOALS))
	packaging/install $(BUILD) $(VERSION) "$$DESTDIR$$PREFIX"

uninstall:
	packaging/install --remove "$$DESTDIR$$PREFIX"

deb:
	@scripts/debian-packages install $(BUILD_PACKAGES) $(PI_PACKAGES) dpkg-dev
	@$(MAKE) $(PARALLEL) all pi-runtimes
	$(PACK) compiler armhf arm64

# The runtime's package alone. It needs no LLVM, so it can be made on the Pi itself.
deb-armhf deb-arm64: deb-%:
	@scripts/debian-packages install gcc libc6-dev libxxhash-dev opencl-c-headers dpkg-dev \
	    $(if $(filter $*,$(shell dpkg --print-architecture)),,$(PI_PACKAGES))
	@$(MAKE) $(PARALLEL) CHECK_PACKAGES=no cross-$*
	$(PACK) $*

needs-install: pi-runtimes tested-armhf
needs-docs: pi-runtimes
