/* The firmware's memory outlives its process, so each process lists its handles in a file that a reboot
 * clears, and the next one releases those of the dead. A ledger that was never opened ignores every call. */
#ifndef VC4RT_LEDGER_H
#define VC4RT_LEDGER_H

#include "vc4rt.h"

#include <stdbool.h>

typedef struct {
    char *path; /* NULL unless open */
    int descriptor;
    uint32_t *slots; /* as in the file, after its first word; 0 is a free slot */
    uint32_t slot_count;
} Ledger;

/* What to do with a dead process's memory. `hung` says that its QPUs were never seen to stop. */
typedef struct {
    bool (*may_release)(void *context, bool hung);
    void (*release)(void *context, uint32_t handle);
    void *context;
} LedgerHeir;

/* Both need the lock across processes. */
Vc4rtStatus ledger_open(Ledger *ledger);
void ledger_reclaim(const Ledger *ledger, const LedgerHeir *heir);

bool ledger_add(Ledger *ledger, uint32_t handle);
void ledger_remove(Ledger *ledger, uint32_t handle);
void ledger_mark_hung(const Ledger *ledger, bool hung);

/* The file stays if it still lists a handle. */
void ledger_close(Ledger *ledger);

#endif
