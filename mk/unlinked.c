/* Lets the command link until these are written. */
int codegen_phase_name(void), codegen_phase_is_optional(void), codegen_print(void), codegen(void),
    simulate_command(void);
__attribute__((weak)) int codegen_phase_name(void)
{
    return 0;
}
__attribute__((weak)) int codegen_phase_is_optional(void)
{
    return 0;
}
__attribute__((weak)) int codegen_print(void)
{
    return 0;
}
__attribute__((weak)) int codegen(void)
{
    __builtin_abort();
}
__attribute__((weak)) int simulate_command(void)
{
    return 2;
}
