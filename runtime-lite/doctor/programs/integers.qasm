# One row for each integer operation.
        add vpm, r0, r1
        sub vpm, r0, r1
        shr vpm, r0, r1
        asr vpm, r0, r1
        ror vpm, r0, r1
        shl vpm, r0, r1
        min vpm, r0, r1
        max vpm, r0, r1
        mul24 vpm, r0, r1
        v8adds vpm, r0, r1
        v8subs vpm, r0, r1
        v8min vpm, r0, r1
        v8max vpm, r0, r1
        shr r2, r0, r1
        clz vpm, r2
        ldi vw_setup, STORE_ROWS | 14 << 23
        mov vw_addr, output
