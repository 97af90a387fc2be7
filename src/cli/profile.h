/* Where a launch's modelled time went: by cause, by shared unit, by source line and by instruction. */
#ifndef VC4CC_CLI_PROFILE_H
#define VC4CC_CLI_PROFILE_H

#include "cli/listing.h"
#include "runtime-lite/emulator_api.h"

void profile_print(const Listing *listing, const BlobVariant *variant, const EmulatorStats *stats);
void profile_print_code(const Listing *listing, const BlobVariant *variant, const EmulatorStats *stats);

#endif
