kernel void bitonic_step(global int *data, uint distance, uint run)
{
    uint i = get_global_id(0), other = i ^ distance;
    if (other > i) {
        int a = data[i], b = data[other];
        if ((a > b) == !(i & run)) {
            data[i] = b;
            data[other] = a;
        }
    }
}
