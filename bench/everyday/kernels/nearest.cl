kernel void nearest(global const float *points, global const float *centres, global int *labels, int clusters, int dims)
{
    int id = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float delta = points[id * dims + d] - centres[c * dims + d];
            distance += delta * delta;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    labels[id] = best;
}
