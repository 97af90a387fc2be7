/* No call stops one QPU, and none says whether cycling the power did. So the answer comes from a probe:
 * straight-line code, simple enough to encode here and keep the assembler out of the runtime's build. */
#include "reset.h"

#include "transfer.h"

enum { PORT_INTERRUPT = 38, PORT_VPM = 48, PORT_SETUP = 49, PORT_DMA = 50, PORT_MUTEX = 51 };
enum { SEMAPHORE_COUNT = 16, SEMAPHORE_LIMIT = 15, ARRIVED = 0, MAY_LEAVE = 1, ACQUIRE = 16 };

#define MARKER 0x600df00du
#define NOP 0x100009e7009e7000u
#define THREAD_END 0x300009e7009e7000u
#define VPM_ROW_0 0x1a00u
#define STORE_ONE_WORD 0x80814000u

typedef struct {
    uint32_t control[32]; /* the firmware's list; also the uniforms, which nobody reads */
    uint64_t code[560];
    uint32_t marker;
} Probe;

_Static_assert(sizeof(Probe) <= RESET_PROBE_BYTES, "the probe fits its memory");

static uint64_t write_port(uint64_t port, uint32_t value)
{
    return (0xe0021027u | port << 6) << 32 | value;
}

static uint64_t read_port(uint64_t port)
{
    return 0x100209e7159c0fc0u | port << 12;
}

static uint64_t *semaphore(uint64_t *code, uint32_t operation, int times)
{
    while (times--)
        *code++ = 0xe80009e700000000u | operation;
    return code;
}

static uint64_t *end_thread(uint64_t *code)
{
    *code++ = THREAD_END;
    *code++ = NOP;
    *code++ = NOP;
    return code;
}

static void write_probe(Probe *probe, uint32_t address)
{
    uint64_t *follower = probe->code;
    uint64_t *leader = end_thread(semaphore(semaphore(follower, ARRIVED, 1), MAY_LEAVE | ACQUIRE, 1));

    uint64_t *code = semaphore(leader, ARRIVED | ACQUIRE, FIRMWARE_QPU_COUNT - 1);
    code = semaphore(code, MAY_LEAVE, FIRMWARE_QPU_COUNT - 1);
    /* A count left over from the dead launch stalls one of these releases for good. */
    for (uint32_t i = 0; i < SEMAPHORE_COUNT; i++)
        code = semaphore(semaphore(code, i, SEMAPHORE_LIMIT), i | ACQUIRE, SEMAPHORE_LIMIT);
    *code++ = read_port(PORT_MUTEX);
    *code++ = write_port(PORT_SETUP, VPM_ROW_0);
    *code++ = write_port(PORT_VPM, MARKER);
    *code++ = write_port(PORT_SETUP, STORE_ONE_WORD);
    *code++ = write_port(PORT_DMA, address + (uint32_t)offsetof(Probe, marker));
    *code++ = read_port(PORT_DMA);
    *code++ = write_port(PORT_MUTEX, 0);
    *code++ = write_port(PORT_INTERRUPT, 1);
    end_thread(code);

    for (int i = 0; i < FIRMWARE_QPU_COUNT; i++) {
        probe->control[2 * i] = address;
        probe->control[2 * i + 1] = address + (uint32_t)((char *)(i ? follower : leader) - (char *)probe);
    }
}

bool firmware_probe(Firmware *firmware, uint8_t *host, uint32_t address)
{
    Probe probe = {0};
    uint64_t nanoseconds;
    write_probe(&probe, address);
    transfer_in(host, &probe, sizeof probe);
    if (firmware->emulator && firmware->emulator->describe(firmware->pi, NULL) != 0)
        return false;
    if (firmware_execute(firmware, FIRMWARE_QPU_COUNT, address, &nanoseconds) != VC4RT_OK)
        return false;
    transfer_out(&probe.marker, host + offsetof(Probe, marker), sizeof probe.marker);
    return probe.marker == MARKER;
}

bool firmware_reset(Firmware *firmware, uint8_t *host, uint32_t address)
{
    ledger_mark_hung(&firmware->ledger, true);
    firmware_enable(firmware, false);
    firmware_enable(firmware, true);
    firmware->lost = !firmware_probe(firmware, host, address);
    ledger_mark_hung(&firmware->ledger, firmware->lost);
    return !firmware->lost;
}
