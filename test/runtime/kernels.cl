/* What the runtime's tests launch. */
typedef float real;
typedef enum { ADD, SUBTRACT } Operation;
struct Line {
    int slope;
    short intercept;
};
struct __attribute__((packed)) Packed {
    int slope;
};

kernel void saxpy(global real *y, global const real *x, real a)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void values(global int *out, char c, long l, int4 v, struct Line line, Operation operation, uint u)
{
    out[0] = c;
    out[1] = l >> 32;
    out[2] = v.w;
    out[3] = operation == ADD ? line.slope + line.intercept : line.slope - line.intercept;
    out[4] = u;
}

kernel void is_null(global int *out, global const int *maybe)
{
    *out = maybe == 0;
}

kernel void increment_bytes(global uchar *bytes)
{
    bytes[get_global_id(0)]++;
}

kernel void pointees(global struct Line *line, global struct Packed *packed, global uchar2 *pair,
                     global int4 *quad)
{
    size_t i = get_global_id(0);
    quad[i] += (int4)(line->slope, packed->slope, pair->y, *(global int *)((size_t)quad - 8) + ((size_t)quad + 4) % 16);
}

kernel void ids(global uint *out)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    out[(y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0)] = y * 1000 + x;
}

__attribute__((reqd_work_group_size(32, 1, 1))) kernel void reverse(global int *data, local int *tile)
{
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[31 - get_local_id(0)];
}

constant int evens[] = {0, 2, 4, 6}, odds[] = {1, 3, 5, 7};
constant int *constant tables[] = {evens, odds};

kernel void look_up(global int *data)
{
    int n = data[get_global_id(0)];
    data[get_global_id(0)] = 10 * tables[n % 2][n / 2];
}

/* Item i takes rounds[i] steps of a generator. */
kernel void uneven(global uint *rounds)
{
    uint x = 1;
    for (uint left = rounds[get_global_id(0)]; left; left--)
        x = (x ^ x << 7) + left;
    rounds[get_global_id(0)] = x;
}

kernel void greet(int n)
{
    printf("%s %d %v2hhx %.2f %lu\n", "item", n, (uchar2)(n, 255), n / 4.0f, (ulong)n << 32);
}

int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) * fibonacci(n - 2) + n;
}

kernel void recursive(global int *out)
{
    *out = fibonacci(*out);
}
