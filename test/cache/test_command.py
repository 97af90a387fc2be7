"""`vc4cc cache`, and the way from a recording to a machine with no compiler."""

import os
import shlex
import shutil

from cache_case import ANSWER, KERNEL, CacheCase

BARE = dict.fromkeys(["OCL_ICD_VENDORS", "VC4RT_CACHE", "VC4RT_COMPILER", "VC4RT_DEVICE"])


class Record(CacheCase):
    def test_a_recording_serves_from_any_path_and_read_only(self):
        result = self.vc4cc("cache", "record", "new/recorded", "--", ANSWER, "source", "k.cl", "-DVALUE=9", env=BARE)
        self.assertEqual(result.stdout, "9\n")
        self.assertIn("holds 1 program, 1 of them new", result.stderr)
        shutil.move(self.folder / "new/recorded", self.cache)
        self.cache.chmod(0o555)
        self.addCleanup(self.cache.chmod, 0o755)
        self.assertEqual(self.served("-DVALUE=9"), 9)

    def test_the_programs_status_and_arguments_are_its_own(self):
        result = self.vc4cc("cache", "record", "c", "--", "sh", "-c", 'echo "$1"; exit 7', "--", "--help", status=7)
        self.assertEqual(result.stdout, "--help\n")
        self.assertIn("may not have built all", result.stderr)

    def test_mistakes_are_named(self):
        self.assertIn("cannot run 'absent'", self.vc4cc("cache", "record", "c", "--", "absent", status=1).stderr)
        self.assertIn("then --", self.vc4cc("cache", "record", "c", "true", status=2).stderr)
        self.assertIn("did you mean 'record'", self.vc4cc("cache", "recrod", status=2).stderr)
        self.assertIn("'nowhere': No such file", self.vc4cc("cache", "list", "nowhere", status=1).stderr)
        (self.folder / "c").chmod(0o777)
        self.assertIn("other users can write", self.vc4cc("cache", "record", "c", "--", "true", status=1).stderr)


class Fill(CacheCase):
    def test_the_command_in_the_log_fills_the_miss(self):
        [line] = [line for line in self.missed('-DVALUE="2 + 2"').splitlines() if line.startswith("    vc4cc ")]
        self.assertIn("options: '-DVALUE=2 + 2'", self.vc4cc("cache", "list", self.cache).stdout)
        self.assertIn("filled 1 of 1 request", self.vc4cc(*shlex.split(line)[1:]).stdout)
        self.assertEqual([path.suffix for path in self.files()], [".entry"])
        self.assertEqual(self.served('-DVALUE="2 + 2"'), 4)

    def test_a_request_that_fails_stays_and_stops_no_other(self):
        self.write("needs.cl", '#include "value.h"\n' + KERNEL)
        self.write("here/value.h", "#define VALUE 3\n")
        self.missed("-I /only/on/the/board", "needs.cl")
        self.missed()
        result = self.vc4cc("cache", "fill", self.cache, status=1)
        self.assertIn("'value.h' file not found", result.stderr)
        self.assertEqual(self.served(), 1)
        self.vc4cc("cache", "fill", "-I", "here", env={"VC4RT_CACHE": self.cache})
        self.assertEqual(self.served("-I /only/on/the/board", "needs.cl"), 3)

    def test_an_edited_input_is_refused(self):
        self.missed()
        self.files("*.input")[0].write_text(KERNEL.replace("VALUE", "0"))
        self.assertIn("has been changed", self.vc4cc("cache", "fill", self.cache, status=1).stderr)

    def test_a_cache_that_cannot_take_a_request_passes_it_to_the_users_own(self):
        self.cache = self.folder / "k.cl/impossible"
        self.assertIn(f"vc4cc cache fill {self.folder}/own/vc4rt\n", self.missed())


class Upkeep(CacheCase):
    def test_added_files_serve_the_same_bytes_and_options(self):
        self.write("src/marked.cl", '\ufeff#include "value.h"\r\n' + KERNEL)
        self.write("src/value.h", "#define VALUE (A * B)\r\n")
        self.vc4cc("cache", "add", self.cache, "src/marked.cl", "-D", "A=2", "--options", "-DB=3 -w", "-cl-mad-enable")
        self.assertEqual(self.served("-DA=2 -DB=3 -w -cl-mad-enable", "src/marked.cl"), 6)
        self.assertRegex(self.vc4cc("cache", "list", self.cache).stdout,
                         r"1 kernel: answer\n +options: -DA=2 -DB=3 -w -cl-mad-enable\n +header: value.h\n$")
        self.assertIn("VALUE", self.vc4cc("cache", "add", self.cache, "k.cl", status=1).stderr)

    def test_verify_finds_what_prune_removes(self):
        for value in 1, 2, 3:
            self.compiled(f"-DVALUE={value}")
        self.missed("-DVALUE=4")
        damaged, old, sound = self.files("*.entry")
        damaged.write_bytes(damaged.read_bytes()[:200])
        os.utime(old, (0, 0))
        foreign = self.write("my cache/notes.entry", "not ours")
        result = self.vc4cc("cache", "verify", self.cache, status=1)
        self.assertIn(f"{damaged}: it is cut short", result.stderr)
        self.assertIn("2 sound, 1 unusable, 1 waiting", result.stdout)
        self.vc4cc("cache", "prune", self.cache)
        self.assertIn("2 sound, 0 unusable, 1 waiting", self.vc4cc("cache", "verify", self.cache).stdout)
        self.vc4cc("cache", "prune", "--older-than", "30", self.cache)
        self.assertEqual(self.files("*.entry"), [sound, foreign])
        self.vc4cc("cache", "prune", "--older-than=0", self.cache)
        self.assertEqual(self.files(), [foreign])
