# A load's runs can only be contiguous words, since the pitch register may be shared between QPUs.
        xor r2, r2, 4
        or r2, r2, depth - 1
        or.setf -, r2, r3
