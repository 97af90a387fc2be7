# Goes on to the team's barrier code at r0. Only an even register can hold a branch's target.
        mov link, r0 ; mov r1, link
        nop
        bra -, link
        mov link, r1
        nop
        nop
