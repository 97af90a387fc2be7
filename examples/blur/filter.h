/* A 3x3 filter. `vc4cc header` gives the host this layout as blur_filter. */
typedef struct {
    float weights[3][3];
    float bias;
} filter;
