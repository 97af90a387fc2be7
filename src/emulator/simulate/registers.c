/* The V3D's registers, for programs that launch without the firmware.
 *
 * Their page is kept inaccessible. A fault opens it with the right value in place, the processor steps over
 * the one instruction, and the trap that follows takes what was written and shuts the page again. Only x86-64
 * lets a process step itself. One thread at a time may use the registers.
 */
#include "emulator/simulate/board.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { V3D_OFFSET = 0xc00000, V3D_BYTES = 4096 };

static struct {
    uint8_t *peripherals;
    struct sigaction earlier_fault;
} window;

static _Noreturn void give_up(const char *why)
{
    dprintf(STDERR_FILENO, "vc4emu: error: %s\n", why);
    _exit(1);
}

#ifdef __x86_64__

enum {
    IDENT0 = 0x000,
    IDENT1 = 0x004,
    L2CACTL = 0x020,
    SRQPC = 0x430,
    SRQUA = 0x434,
    SRQCS = 0x43c,
    VPMBASE = 0x504
};
enum { CLEAR_L2C = 1 << 2, REQUESTED_SHIFT = 8, COMPLETED_SHIFT = 16 };
enum { TRAP_FLAG = 0x100, FAULT_ON_WRITE = 2 };

static struct {
    LaunchRequest queue;
    uint32_t uniforms;
    uint8_t requested, completed;
    uint32_t offset; /* of the access being stepped over */
    bool writes;
    struct sigaction earlier_trap;
} v3d = {.queue.deadline = LATEST_DEADLINE};

/* Queued programs may wait for each other, so they all start when the host first asks how they are doing. */
static void run_queue(void)
{
    if (!v3d.queue.count)
        return;
    if (!board_launch(&v3d.queue))
        give_up("the program would poll for ever, so it ends here");
    v3d.completed = (uint8_t)(v3d.completed + v3d.queue.count);
    v3d.queue = (LaunchRequest){.deadline = LATEST_DEADLINE};
}

static uint32_t read_register(uint32_t offset)
{
    if (!board_has_power())
        return 0xdeadbeef;
    switch (offset) {
    case IDENT0: return 0x02443356;
    case IDENT1:
        return 12U << 28 | QPU_SEMAPHORES << 16 | 2 << 12 | QPUS_PER_SLICE << 8 | SLICE_COUNT << 4 | 1;
    case VPMBASE: return VPM_ROWS / 4;
    case SRQCS:
        run_queue();
        return (uint32_t)(v3d.requested << REQUESTED_SHIFT | v3d.completed << COMPLETED_SHIFT);
    default: return 0;
    }
}

static void write_register(uint32_t offset, uint32_t value)
{
    switch (offset) {
    case L2CACTL: v3d.queue.clears_caches |= (value & CLEAR_L2C) != 0; break;
    case SRQUA: v3d.uniforms = value; break;
    case SRQPC:
        if (!board_has_power())
            give_up("the program starts a QPU without having enabled them");
        if (v3d.queue.count == QPU_COUNT)
            run_queue();
        v3d.queue.programs[v3d.queue.count++] = (UserProgram){v3d.uniforms, value};
        v3d.requested++;
        break;
    case SRQCS:
        v3d.requested = value >> REQUESTED_SHIFT & 1 ? 0 : v3d.requested;
        v3d.completed = value >> COMPLETED_SHIFT & 1 ? 0 : v3d.completed;
        break;
    default: break;
    }
}

static uint32_t *stepped_register(void)
{
    return (uint32_t *)(window.peripherals + V3D_OFFSET + v3d.offset);
}

static void on_step(int number, siginfo_t *details, void *context)
{
    (void)details;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    sigaction(number, &v3d.earlier_trap, NULL);
    if (v3d.writes)
        write_register(v3d.offset, *stepped_register());
    mprotect(window.peripherals + V3D_OFFSET, V3D_BYTES, PROT_NONE);
}

static void step_over_access(uint32_t offset, ucontext_t *context)
{
    v3d.offset = offset & ~3U;
    v3d.writes = context->uc_mcontext.gregs[REG_ERR] & FAULT_ON_WRITE;
    mprotect(window.peripherals + V3D_OFFSET, V3D_BYTES, PROT_READ | PROT_WRITE);
    *stepped_register() = read_register(v3d.offset);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
              &v3d.earlier_trap);
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

#else

static void step_over_access(uint32_t offset, void *context)
{
    (void)offset;
    (void)context;
    give_up("the V3D's registers are not simulated on this processor. Launch through the mailbox");
}

#endif

static void on_fault(int number, siginfo_t *details, void *context)
{
    if (!registers_hold(details->si_addr)) {
        sigaction(number, &window.earlier_fault, NULL);
        return;
    }
    uint32_t offset = (uint32_t)((uint8_t *)details->si_addr - window.peripherals) - V3D_OFFSET;
    if (offset >= V3D_BYTES)
        give_up("the program touched a peripheral that is not simulated");
    step_over_access(offset, context);
}

bool registers_hold(const void *address)
{
    return window.peripherals && (uintptr_t)address - (uintptr_t)window.peripherals < PERIPHERAL_BYTES;
}

void *registers_map(uint64_t offset, size_t bytes)
{
    if (bytes > PERIPHERAL_BYTES - offset)
        return NULL;
    if (!window.peripherals) {
        void *all = mmap(NULL, PERIPHERAL_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (all == MAP_FAILED)
            return NULL;
        window.peripherals = all;
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  &window.earlier_fault);
    }
    return window.peripherals + offset;
}
