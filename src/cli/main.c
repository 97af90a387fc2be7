/* The vc4cc command. */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--version"))
        return puts("vc4cc " VC4CC_VERSION) < 0;
    fputs("usage: vc4cc --version\n", stderr);
    return 2;
}
