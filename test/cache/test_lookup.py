"""Which builds the cache serves, and which it must not."""

import os
import shutil
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

from cache_case import KERNEL, CacheCase
from common import VC4CC


class Keys(CacheCase):
    def test_the_key_covers_source_and_options(self):
        self.assertEqual(self.compiled("-DVALUE=7"), 7)
        self.assertEqual(self.served("-DVALUE=7"), 7)
        self.assertIn("not in the kernel cache", self.missed("-DVALUE=8"))
        self.assertIn("not in the kernel cache", self.missed("-DVALUE=7 -cl-fast-relaxed-math"))
        self.write("k.cl", KERNEL.replace("VALUE", "-VALUE"))
        self.assertIn("not in the kernel cache", self.missed("-DVALUE=7"))

    def test_spelling_and_include_paths_are_not_in_the_key(self):
        self.compiled("-DVALUE=7 -I /one")
        self.assertEqual(self.served('  -I"/an other"\n-D VALUE=7 -cl-kernel-arg-info '), 7)

    def test_the_constant_that_pyopencl_appends_is_not_in_the_key(self):
        line = "\n\n__constant int pyopencl_defeat_cache_{} = 0;"
        self.write("a.cl", KERNEL + line.format("0123456789abcdef" * 2))
        self.write("b.cl", KERNEL + line.format("f" * 32))
        self.compiled(file="a.cl")
        self.assertEqual(self.served(file="b.cl"), 1)
        self.assertEqual(self.served(file="k.cl"), 1)

    def test_options_reach_the_compiler_as_text(self):
        self.assertEqual(self.compiled('-DVALUE="(int)(float)2 * 3" -DUNUSED=$(touch>x);`y`'), 6)
        self.assertEqual(self.compiled(r"-DVALUE=sizeof(\"a\ b\")+'\n'"), 14)
        self.assertFalse((self.folder / "x").exists())

    def test_another_build_of_the_compiler_compiles_again(self):
        counting = self.wrapped_compiler("echo >> runs")
        self.compiled()
        for _ in range(2):
            self.served(compiler=counting)
        self.assertEqual((self.folder / "runs").read_text(), "\n")

    def test_the_default_cache_is_the_users_own(self):
        self.compiled(env={"VC4RT_CACHE": None})
        self.compiled(env={"VC4RT_CACHE": None, "XDG_CACHE_HOME": None, "HOME": self.folder})
        [first], [second] = self.folder.glob("own/vc4rt/*"), self.folder.glob(".cache/vc4rt/*")
        self.assertEqual((first.name, first.read_bytes()), (second.name, second.read_bytes()))

    def test_modules_go_through_the_cache(self):
        self.command("clang-15", "-target", "spir", "-cl-std=CL1.2", "-DVALUE=5", "-c", "-emit-llvm", "k.cl")
        self.command("llvm-spirv-15", "k.bc", "-o", "k.spv")
        for options, file, form in [("-x spir -spir-std=1.2", "k.bc", "binary"), ("", "k.spv", "il")]:
            self.missed(options, file, form)
            self.assertEqual([path.read_bytes() for path in self.files("*.input")], [(self.folder / file).read_bytes()])
            self.vc4cc("cache", "fill", self.cache)
            self.assertEqual(self.served(options, file, form), 5)


class Headers(CacheCase):
    FIRST, SECOND = "first #1 $é", "second"

    def setUp(self):
        super().setUp()
        self.write("k.cl", '#include "sub/outer.h"\n' + KERNEL)
        for folder in self.FIRST, self.SECOND:
            self.write(f"{folder}/sub/outer.h", '#include "in ner.h"\n')
            self.define(folder, 1)
        self.compiled(f'-I "{self.folder / self.FIRST}/"')

    def define(self, folder, value):
        self.write(f"{folder}/sub/in ner.h", f"#define VALUE {value}\n")

    def test_equal_headers_elsewhere_are_a_hit(self):
        self.assertEqual(self.served("-Isecond"), 1)

    def test_headers_that_cannot_be_found_are_trusted(self):
        shutil.rmtree(self.folder / self.FIRST)
        self.assertEqual(self.served(""), 1)

    def test_a_changed_header_is_a_miss(self):
        self.define(self.SECOND, 2)
        self.assertIn("sub/in ner.h has changed", self.missed("-Isecond"))

    def test_a_header_that_now_shadows_another_is_a_miss(self):
        self.write("sub/outer.h", "#define VALUE 3\n")
        self.assertIn("sub/outer.h has changed", self.missed("-Isecond"))

    def test_a_header_counts_though_another_of_its_name_comes_first(self):
        self.write("k.cl", '#include "library.h"\n' + KERNEL)
        for folder in "app", "old", "new":
            self.write(f"{folder}/config.h", f"#define VALUE {1 + (folder == 'new')}\n")
        for folder in "old", "new":
            self.write(f"{folder}/library.h", '#include "config.h"\n')
        self.assertEqual(self.compiled("-Iapp -Iold"), 1)
        self.write("old/config.h", "#define VALUE 3\n")
        self.assertEqual(self.compiled("-Iapp -Iold"), 3)
        self.assertEqual(self.compiled("-Iapp -Inew"), 2)
        self.assertEqual(self.served("-Iapp -Iold"), 3)

    def test_a_header_in_nested_folders_counts_under_each_name(self):
        self.write("k.cl", '#include "sub/in ner.h"\n' + KERNEL)
        self.define("third", 3)
        self.assertEqual(self.compiled("-Isecond -Isecond/sub"), 1)
        self.assertEqual(self.compiled("-Ithird -Isecond/sub"), 3)

    def test_a_header_edited_during_the_build_is_not_cached_as_built(self):
        shutil.rmtree(self.cache)
        editing = self.wrapped_compiler(f'"{VC4CC}" "$@"; echo "#define VALUE 2" > "second/sub/in ner.h"; exit')
        result = self.client("-Isecond", compiler=editing)
        self.assertEqual((result.stdout, self.files()), ("1\n", []))
        self.assertIn("has changed or gone since the build began", result.stderr)

    def test_builds_with_different_headers_share_a_cache(self):
        self.define(self.SECOND, 2)
        self.assertEqual(self.compiled("-I./second"), 2)
        self.assertEqual([self.served(f'-I"{self.FIRST}"'), self.served("-Isecond"), self.served("")], [1, 2, 2])
        self.assertEqual(self.compiled(f'-I"{self.FIRST}"'), 1)
        self.assertEqual([self.served("-Isecond"), self.served("")], [2, 1])
        self.assertIn("2 sound, 0 unusable", self.vc4cc("cache", "verify", self.cache).stdout)


class Safety(CacheCase):
    def test_a_damaged_entry_is_a_miss_with_a_message(self):
        self.compiled()
        [entry] = self.files()
        good = entry.read_bytes()
        flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1:] for at in (0, 9, 20, 41, 100, len(good) - 1)]
        for damaged in [b"", good[:-1], good + b"\0", *flipped]:
            entry.write_bytes(damaged)
            self.assertIn(f"ignoring the cache entry {entry}", self.missed())
        self.assertEqual(self.client(compiler=VC4CC).stdout, "1\n")
        self.assertEqual([path.read_bytes() for path in self.files()], [good])

    def test_an_entry_under_another_name_is_refused(self):
        self.compiled("-DVALUE=1")
        self.missed("-DVALUE=2")
        shutil.copy(self.files("*.entry")[0], self.files("*.request")[0].with_suffix(".entry"))
        self.assertIn("does not belong under this name", self.missed("-DVALUE=2"))

    def test_what_others_can_write_is_refused(self):
        self.compiled()
        for path in self.cache, self.files()[0]:
            mode = path.stat().st_mode
            for bit in 0o020, 0o002:
                path.chmod(mode | bit)
                self.assertIn("other users can write to it", self.missed())
            path.chmod(mode)
        self.assertEqual(self.served(), 1)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a folder away")
    def test_root_refuses_a_users_cache(self):
        self.compiled()
        os.chown(self.cache, 12345, -1)
        self.assertIn("belongs to another user", self.missed())

    def test_a_loose_umask_does_not_spoil_the_cache(self):
        self.compiled(umask=0)
        self.assertEqual(self.served(), 1)

    def test_concurrent_builds_leave_one_whole_entry(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(lambda _: self.compiled(), range(4))), [1] * 4)
        self.assertEqual([path.suffix for path in self.files()], [".entry"])

    def limiting_compiler(self):
        """After it, the client's writes to files stop at byte 100: with a deadly signal, or else an error."""
        return self.wrapped_compiler("prlimit --pid $PPID --fsize=100 --core=0")

    def test_a_full_disk_costs_only_the_entry(self):
        result = self.client(compiler=self.limiting_compiler(),
                             preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
        self.assertEqual(result.stdout, "1\n")
        self.assertIn("warning: cannot keep this program in the cache", result.stderr)
        self.assertEqual(self.files(), [])

    def test_death_in_mid_write_leaves_no_entry(self):
        self.client(compiler=self.limiting_compiler(), status=-signal.SIGXFSZ)
        self.assertEqual([path.suffix for path in self.files()], [".partial"])
        self.vc4cc("cache", "prune", self.cache)
        self.assertEqual(self.files(), [])

    def test_death_in_mid_build_leaves_no_temporary_file(self):
        (self.folder / "tmp").mkdir()
        killing = self.wrapped_compiler(f'"{VC4CC}" "$@"; kill -9 $PPID; exit')
        self.client(compiler=killing, env={"TMPDIR": self.folder / "tmp"}, status=-signal.SIGKILL)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_half_a_blob_is_not_cached_even_without_an_exit_status(self):
        cutting = self.wrapped_compiler(f'"{VC4CC}" "$@"; until [ "$1" = -o ]; do shift; done\n'
                                        'truncate -s 100 "$2"; exit 1')
        self.missed(compiler=cutting, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertEqual(self.files(), [])

    def test_a_host_without_standard_streams_can_still_build(self):
        self.client(compiler=VC4CC, preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(self.served(), 1)

    def test_a_compiler_that_fails_is_named(self):
        self.assertIn("cannot run the compiler /no/vc4cc: No such file", self.missed(compiler="/no/vc4cc"))
        self.assertIn("was ended by signal 9", self.missed(compiler=self.wrapped_compiler("kill -9 $$")))
        self.assertEqual(self.files(), [])

    def test_a_host_that_ignores_its_children_can_still_build(self):
        self.assertEqual(self.compiled(preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)), 1)
