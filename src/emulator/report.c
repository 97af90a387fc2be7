/* Wording of the checker's findings: the kernel, source line, QPU, lane and instruction. */
#include "emulator/report.h"

#include "qpu/assembly.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* py-videocore breaks these in programs that work on hardware. */
static const uint32_t tolerated_rules = 1U << QPU_RULE_ROTATION | 1U << QPU_RULE_SAME_TARGET |
                                        1U << QPU_RULE_UNARY | 1U << QPU_RULE_PACK |
                                        1U << QPU_RULE_PERIPHERALS;

__attribute__((format(printf, 1, 2))) static Phrase phrase(const char *format, ...)
{
    Phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static Phrase source_line(const Gpu *gpu, uint32_t entry, const char *before, const char *after)
{
    if (!entry)
        return (Phrase){""};
    const BlobLine *line = &gpu->launch.lines[entry - 1];
    const char *file = line->file < gpu->launch.file_count ? gpu->launch.files[line->file] : "?";
    return phrase("%s%s:%u%s", before, file, line->line, after);
}

static uint32_t distance_to(const EmulatorRegion *region, uint32_t address)
{
    if (address < region->address)
        return region->address - address;
    return address - region->address < region->bytes ? 0 : address - region->address - region->bytes + 1;
}

/* Kernels overrun their buffers, seldom their code, and more often at the end than at the start. */
static const EmulatorRegion *nearest_region(const Gpu *gpu, uint32_t address)
{
    const EmulatorRegion *nearest = NULL;
    uint64_t least = 1U << 24;
    for (uint32_t i = 0; i < gpu->launch.region_count; i++) {
        const EmulatorRegion *region = &gpu->launch.regions[i];
        uint64_t distance = (uint64_t)distance_to(region, address) * (address < region->address ? 4 : 1);
        if (region->address == gpu->launch.code_address || region->kind >= EMULATOR_CONTROL)
            distance *= 64;
        if (distance < least) {
            least = distance;
            nearest = region;
        }
    }
    return nearest;
}

Phrase describe_address(const Gpu *gpu, uint32_t address)
{
    const EmulatorRegion *region = nearest_region(gpu, address);
    if (!region)
        return phrase("address 0x%08x", address);
    int32_t offset = (int32_t)(address - region->address);
    if (!distance_to(region, address))
        return phrase("%s at offset %d", region->name, offset);
    return phrase("%s at offset %d, outside its %u bytes", region->name, offset, region->bytes);
}

/* Origins hold physical addresses. */
static uint32_t bus_address(const Ram *ram, uint32_t physical)
{
    uint32_t alias = 0;
    while (alias < 3 && !ram_owns(ram, physical | alias << ALIAS_SHIFT))
        alias++;
    return physical | alias << ALIAS_SHIFT;
}

static Phrase describe_load(const Gpu *gpu, uint32_t physical, const char *fault)
{
    const JunkLoad *load = &gpu->ram.junk_loads[physical / LINE_BYTES % COUNT_OF(gpu->ram.junk_loads)];
    uint32_t entry = load->line == physical / LINE_BYTES ? line_entry(gpu, load->instruction) : 0;
    return phrase("a load%s from %s%s", source_line(gpu, entry, " at ", "").text,
                  describe_address(gpu, bus_address(&gpu->ram, physical)).text, fault);
}

static Phrase describe_slot(uint32_t slot)
{
    if (slot < SLOT_R0)
        return phrase("r%c%u, which was never set", "ab"[slot / QPU_FILE_REGISTERS],
                      slot % QPU_FILE_REGISTERS);
    if (slot <= SLOT_R5)
        return phrase("r%u, which was never set", slot - SLOT_R0);
    if (slot == SLOT_UNDEFINED)
        return phrase("a read port or carry flag whose value is unknown");
    return phrase("the flags, which were never set");
}

static Phrase describe_origin(const Gpu *gpu, uint32_t origin)
{
    uint32_t address = origin >> 4 << 2;
    const char *what;
    switch ((JunkKind)(origin & 15)) {
    case JUNK_OUTSIDE: return describe_load(gpu, address, "");
    case JUNK_SCRATCH:
        return describe_load(gpu, address, ", which was never written (it holds local and private arrays)");
    case JUNK_STALE:
        return describe_load(gpu, address, ", which is stale: it was stored after a cache took the line");
    case JUNK_UNFINISHED_STORE:
        return describe_load(gpu, address, ", while a store to it had not been waited for");
    case JUNK_UNSET_REGISTER: return describe_slot(origin >> 4);
    case JUNK_UNSET_VPM: return phrase("VPM row %u, which was never written", origin >> 4);
    case JUNK_NARROW_READ: what = "the upper bits of a narrow VPM read"; break;
    case JUNK_IN_FIFO: what = "a read of VPM rows that another QPU wrote and did not read back"; break;
    default: what = "an operation whose result on hardware is unknown for that input"; break;
    }
    address = bus_address(&gpu->ram, address);
    return phrase("%s%s (instruction 0x%x)", what,
                  source_line(gpu, line_entry(gpu, address), " at ", "").text,
                  address - gpu->launch.code_address);
}

static Phrase describe_instruction(const Qpu *q)
{
    const Gpu *gpu = q->gpu;
    uint32_t address = qpu_address(q), offset = address - gpu->launch.code_address;
    if (offset >= gpu->launch.code_count * QPU_INSTRUCTION_BYTES)
        offset = address;
    if (address % QPU_INSTRUCTION_BYTES || !ram_owns(&gpu->ram, address))
        return phrase("instruction 0x%x", offset);
    uint64_t word;
    memcpy(&word, ram_bytes(&gpu->ram, address), sizeof word);
    return phrase("instruction 0x%x: %s", offset, qpu_disassemble(word, offset).text);
}

static Phrase describe_kernel(const Gpu *gpu)
{
    return gpu->launch.kernel ? phrase("kernel '%s'", gpu->launch.kernel) : phrase("GPU program");
}

static void compose(const Qpu *q, int lane, const char *format, va_list arguments)
{
    Gpu *gpu = q->gpu;
    char finding[2 * sizeof(Phrase)];
    vsnprintf(finding, sizeof finding, format, arguments);
    snprintf(gpu->report.text, sizeof gpu->report.text, "%s%s, QPU %u%s: %s [%s]",
             source_line(gpu, qpu_line_entry(q), "", ": ").text, describe_kernel(gpu).text, q->number,
             lane == NO_LANE ? "" : phrase(", lane %d", lane).text, finding, describe_instruction(q).text);
}

void qpu_fail(const Qpu *q, int lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(q, lane, format, arguments);
    va_end(arguments);
    longjmp(q->gpu->report.stop, 1);
}

void gpu_fail(Gpu *gpu, const char *format, ...)
{
    Phrase finding;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    snprintf(gpu->report.text, sizeof gpu->report.text, "%s: %s", describe_kernel(gpu).text, finding.text);
    longjmp(gpu->report.stop, 1);
}

static bool has_warned(const Report *report, const char *key)
{
    for (unsigned i = 0; i < report->warning_count; i++)
        if (report->warned[i] == key)
            return true;
    return report->warning_count == COUNT_OF(report->warned);
}

static void complain(const Qpu *q, int lane, const char *key, const char *format, va_list arguments)
{
    Report *report = &q->gpu->report;
    if (has_warned(report, key))
        return;
    compose(q, lane, format, arguments);
    if (!q->gpu->lenient)
        return;
    report->warned[report->warning_count++] = key;
    fprintf(stderr, "vc4emu: warning: %s\n", report->text);
    report->text[0] = 0;
}

void qpu_complain(const Qpu *q, int lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(q, lane, format, format, arguments);
    va_end(arguments);
    if (!q->gpu->lenient)
        longjmp(q->gpu->report.stop, 1);
}

__attribute__((format(printf, 3, 4))) static void warn_once(const Qpu *q, const char *key, const char *format,
                                                            ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(q, NO_LANE, key, format, arguments);
    va_end(arguments);
}

void report_broken_rules(const Qpu *q, uint32_t rules)
{
    for (; rules; rules &= rules - 1) {
        QpuRule rule = (QpuRule)__builtin_ctz(rules);
        const char *text = qpu_rule_text(rule);
        if (!q->gpu->lenient || !(tolerated_rules >> rule & 1))
            qpu_fail(q, NO_LANE, "%s", text);
        warn_once(q, text, "%s", text);
    }
}

void report_unusable(const Qpu *q, Unusable why)
{
    static const char *const texts[] = {
        [UNUSABLE_ADDRESS] = "runs code from memory that is not allocated or not aligned",
        [UNUSABLE_JUNK] = "runs something that is not the launch's code",
        [UNUSABLE_ENCODING] = "runs an instruction with a reserved encoding",
    };
    qpu_fail(q, NO_LANE, "%s", texts[why]);
}

void report_junk(const Qpu *q, int lane, const char *use, uint32_t origin)
{
    qpu_fail(q, lane, "uses junk as %s; it came from %s", use, describe_origin(q->gpu, origin).text);
}

void report_stored_junk(const Qpu *q, int lane, uint32_t address, uint32_t origin)
{
    static const char format[] = "stores junk to %s; it came from %s";
    if (!has_warned(&q->gpu->report, format))
        qpu_complain(q, lane, format, describe_address(q->gpu, address).text,
                     describe_origin(q->gpu, origin).text);
}
