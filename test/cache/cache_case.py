"""What the cache's tests share: a cache, a program to build, and a client that builds it."""

from common import BUILD, VC4CC, TestCase

ANSWER = BUILD / "test/cache/answer"
KERNEL = "kernel void answer(global int *out) { *out = VALUE; }\n"


class CacheCase(TestCase):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "my cache"
        self.write("k.cl", KERNEL)

    def client(self, options="-DVALUE=1", file="k.cl", form="source", compiler=None, env=None, **rest):
        settings = {"VC4RT_CACHE": self.cache, "VC4RT_COMPILER": compiler, "XDG_CACHE_HOME": self.folder / "own"}
        return self.command(ANSWER, form, file, options, env={**settings, **(env or {})}, **rest)

    def served(self, *arguments, **options):
        """The kernel's result, from a build that has nothing to say."""
        result = self.client(*arguments, **options)
        self.assertEqual(result.stderr, "")
        return int(result.stdout)

    def compiled(self, *arguments, **options):
        return self.served(*arguments, compiler=VC4CC, **options)

    def missed(self, *arguments, **options):
        """The log of a build that fails."""
        return self.client(*arguments, status=1, **options).stderr

    def files(self, pattern="*"):
        return sorted(self.cache.glob(pattern))

    def wrapped_compiler(self, first):
        """A compiler that runs a line of shell first."""
        path = self.write("wrapper", f'#!/bin/sh\n{first}\nexec "{VC4CC}" "$@"\n')
        path.chmod(0o755)
        return path
