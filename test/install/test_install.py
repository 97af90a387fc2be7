"""An installed tree, moved to a path with a space, as Make, CMake, pkg-config and OpenCL programs use it."""

import os
import shlex
import shutil
import time

from common import BUILD, ROOT, SANITIZED, SCRATCH, TestCase, host_compiler, install

PREFIX = SCRATCH / "moved here" / "vc4 cc"
install(SCRATCH / "first place")
PREFIX.parent.mkdir()
(SCRATCH / "first place").rename(PREFIX)
os.environ.update(PATH=f"{PREFIX / 'bin'}:{os.environ['PATH']}", CC=" ".join(host_compiler("gcc")))
for variable in ("OCL_ICD_VENDORS", "VC4RT_COMPILER", "VC4RT_DEVICE"):
    del os.environ[variable]

AGREES = "76800 of 76800 agree"


class Project(TestCase):
    def setUp(self):
        super().setUp()
        shutil.copytree(PREFIX / "share/doc/vc4cc/examples/blur", self.folder, dirs_exist_ok=True)

    def assert_follows_the_kernel_s_header(self, build, program):
        self.command(*build)
        self.assertIn(AGREES, self.command(program).stdout)
        built = (self.folder / program).stat().st_mtime_ns
        self.command(*build)
        self.assertEqual((self.folder / program).stat().st_mtime_ns, built)
        time.sleep(0.02)
        header = self.folder / "filter.h"
        header.write_text(header.read_text().replace("float weights", "float4 first; float weights"))
        self.command(*build)
        self.assertGreater((self.folder / program).stat().st_mtime_ns, built)
        self.assertIn(AGREES, self.command(program).stdout)

    def assert_is_for(self, program, machine):
        self.assertIn(machine, self.command("readelf", "-h", program).stdout)

    def test_make(self):
        self.assert_follows_the_kernel_s_header(["make"], "./blur")
        self.command("make", "VC4CC_OUT=out", "out/blur.bin")
        self.assertIn("kernel convolve", self.command("vc4cc", "info", "out/blur.bin").stdout)

    def test_cmake(self):
        self.command("cmake", "-B", "out dir")
        self.assert_follows_the_kernel_s_header(["cmake", "--build", "out dir"], "out dir/blur")

    def test_make_for_a_pi(self):
        self.command("make", "CC=arm-linux-gnueabihf-gcc")
        self.assert_is_for("blur", "ARM")
        on_arm = ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf", "-E", f"LD_LIBRARY_PATH={BUILD / 'armhf'}", "./blur"]
        if not SANITIZED:
            self.assertIn(AGREES, self.command(*on_arm).stdout)

    def test_cmake_for_a_pi_with_the_blob_as_a_file(self):
        self.write("CMakeLists.txt", (self.folder / "CMakeLists.txt").read_text() + "add_library(user user.c)\n"
                   "vc4cc_add_kernels(user SOURCES blur.cl DEFINITIONS convolve=renamed OPTIONS -Wall)\n")
        self.write("user.c", '#include "blur.cl.h"\nvoid *used = (void *)blur_launch_renamed;\n')
        self.command("cmake", "-B", "out", "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc")
        self.command("cmake", "--build", "out")
        self.assert_is_for("out/blur", "AArch64")
        self.assertIn("kernel renamed", self.command("vc4cc", "info", "out/user.kernels/blur.bin").stdout)

    def test_pkg_config(self):
        flags = self.command("pkg-config", "--cflags", "--libs", "vc4rt",
                             env={"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig"})
        self.command("vc4cc", "header", "blur.cl", "-o", "blur.cl.h")
        self.command("vc4cc", "--embed", "blur", "blur.cl", "-o", "blob.c")
        self.command(*host_compiler("gcc"), "main.c", "blob.c", *shlex.split(flags.stdout), "-o", "blur")
        self.assertIn(AGREES, self.command("./blur").stdout)

    def test_opencl_programs(self):
        program = [ROOT / "bench/run", "saxpy16"]
        self.command("vc4cc", "cache", "record", "cache", "--", *program)
        self.command(*program, env={"OCL_ICD_VENDORS": PREFIX / "lib/libvc4rt.so", "VC4RT_CACHE": "cache"})


class Tree(TestCase):
    def test_nothing_points_back_to_the_checkout(self):
        for path in PREFIX.rglob("*"):
            self.assertTrue(path.resolve().is_relative_to(PREFIX), path)
            if path.is_file() and b"__asan" not in (content := path.read_bytes()):
                self.assertNotIn(bytes(BUILD), content, path)

    def test_uninstall(self):
        install(self.folder)
        self.command(ROOT / "packaging/install", "--remove", self.folder)
        self.assertEqual([path for path in self.folder.rglob("*") if not path.is_dir()], [])

    def test_only_the_pi_s_packages_register_the_driver(self):
        made = self.command(ROOT / "packaging/deb", BUILD, "1.2.3", "15", self.folder,
                            "compiler", "armhf", "arm64", cwd=ROOT).stdout.splitlines()
        compiler, *runtimes = (self.command("dpkg-deb", "-c", package).stdout for package in made)
        self.assertIn("./usr/lib/vc4cc/libvc4emu.so", compiler)
        self.assertNotIn("/etc/", compiler)
        self.assertEqual(len(runtimes), 2)
        for package, contents in zip(made[1:], runtimes):
            self.assertIn("./etc/OpenCL/vendors/vc4rt.icd", contents)
            self.assertRegex(self.command("dpkg-deb", "-f", package, "Depends").stdout,
                             r"^libc6 \(>= [\d.]+\)" + (", libgcc-s1$" if package.endswith("armhf.deb") else "$"))

    def test_armv7_code_is_not_packaged(self):
        source = self.write("armhf/main.c", "int main(void) { return 0; }")
        self.command("arm-linux-gnueabihf-gcc", "-march=armv6+fp", "-marm", source, "-o", "armhf/vc4rt-doctor")
        shutil.copy(BUILD / "armhf/libvc4rt.so", self.folder / "armhf")
        result = self.command(ROOT / "packaging/deb", self.folder, "1.2.3", "15", self.folder, "armhf",
                              cwd=ROOT, status=1)
        self.assertIn("vc4rt-doctor is not ARMv6 code", result.stderr)
        self.assertEqual(list(self.folder.glob("*.deb")), [])
