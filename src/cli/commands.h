/* The subcommands. Each takes its own name in argv[0] and returns the exit status. */
#ifndef VC4CC_CLI_COMMANDS_H
#define VC4CC_CLI_COMMANDS_H

enum { STATUS_OK, STATUS_BAD_INPUT, STATUS_BAD_USAGE };

int compile_command(int argc, char **argv);
int info_command(int argc, char **argv);
int disasm_command(int argc, char **argv);
int run_command(int argc, char **argv);
int check_command(int argc, char **argv);
int cache_command(int argc, char **argv);
int simulate_command(int argc, char **argv);

#endif
