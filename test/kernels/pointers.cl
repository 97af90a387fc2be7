/* Pointers whose targets the compiler cannot see. */

typedef struct {
    global uint *to;
    global const uint *from;
    uint *own;
} Route;

kernel void pointers_in_structs(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), a = 1, b = 2;
    Route routes[3] = {{out + id, in + id, &a}, {out + 1000 + id, out + id, &b}, {out + id, out + 1000 + id, &a}};
    for (uint i = 0; i < 5; i++) {
        Route *route = &routes[in[id + i] % 3];
        *route->own += *route->from;
        *route->to = a * 3 + b;
    }
}

kernel void pointer_through_an_integer(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    out[id] = in[id];
    global uchar *byte = (global uchar *)(((size_t)(out + id) | in[id + 1] % 4) ^ 1);
    *byte += 7;
    out[id + 200] = out[id] + (uint)(byte - (global uchar *)out);
}

kernel void swapped_buffers(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    global uint *now = out + id, *next = out + 500 + id;
    for (uint i = in[id] % 7; i; i--) {
        *next += *now * i;
        global uint *old = now;
        now = next;
        next = old;
    }
}

typedef struct Node {
    struct Node *next;
    uint value;
} Node;

kernel void private_list(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    Node nodes[20], *head = 0;
    for (uint i = 0; i < 20; i++) {
        Node **place = &head;
        nodes[i].value = in[id + i] >> 20;
        while (*place && (*place)->value < nodes[i].value)
            place = &(*place)->next;
        nodes[i].next = *place;
        *place = &nodes[i];
    }
    for (; head; head = head->next)
        sum = sum * 31 + head->value;
    out[id] = sum;
}

typedef struct {
    uchar code;
    constant char *name;
} Named;
constant char first_name[] = "one", second_name[] = "three";
constant Named names[] = {{1, first_name}, {3, second_name}, {5, second_name + 2}, {0, 0}};

kernel void strings_in_a_table(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    constant Named *entry = &names[in[id] % 4];
    for (constant char *c = entry->name; c && *c; c++)
        sum = sum * 131 + *c;
    out[id] = sum + entry->code;
}

// {"global": 96, "local": 24}
kernel void local_arrays_in_turn(global uint *out, global const uint *in)
{
    local uint a[24], b[24];
    local uint *now = a, *next = b;
    uint lid = get_local_id(0);
    now[lid] = in[get_global_id(0)];
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        next[lid] = now[lid] + (lid >= step ? now[lid - step] : 0);
        local uint *old = now;
        now = next;
        next = old;
    }
    out[get_global_id(0)] = now[lid];
}

void copy_one(global uint *to, global const uint *from)
{
    to[get_global_id(0)] ^= from[get_global_id(0)];
}

kernel void called_kernel(global uint *out, global const uint *in)
{
    copy_one(out, in);
}

kernel void calling_kernel(global uint *out, global const uint *in)
{
    called_kernel(out, in);
    called_kernel(out + 100, out);
    called_kernel(out, out + 100);
}
