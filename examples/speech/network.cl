/* The layers of a speech recogniser. Weights are stored input by input, so that neighbouring work-items,
 * which compute neighbouring outputs, read neighbouring words. */

static float weighted_sum(global const float *in, global const float *weights, int inputs, int outputs,
                          int output)
{
    float sum = weights[inputs * outputs + output]; /* the biases follow the weights */
    for (int i = 0; i < inputs; i++)
        sum += in[i] * weights[i * outputs + output];
    return sum;
}

static float sigmoid(float x)
{
    return 1 / (1 + exp(-x));
}

/* The range is (outputs, frames). A `clip` of 0 leaves the layer linear. */
kernel void dense(global float *out, global const float *in, global const float *weights, int inputs,
                  float clip)
{
    int output = get_global_id(0), outputs = get_global_size(0), frame = get_global_id(1);
    float sum = weighted_sum(in + frame * inputs, weights, inputs, outputs, output);
    out[frame * outputs + output] = clip > 0 ? clamp(sum, 0.0f, clip) : sum;
}

/* One frame of an LSTM; the range is its cells. `gates` holds the input's share of each frame's four gates.
 * Row `frame` of `hidden` is the last frame's output, and the next row gets this one's. */
kernel void lstm(global float *hidden, global float *state, global const float *gates,
                 global const float *weights, int frame)
{
    int cell = get_global_id(0), cells = get_global_size(0);
    float gate[4];
    for (int g = 0; g < 4; g++)
        gate[g] = gates[(frame * 4 + g) * cells + cell] +
                  weighted_sum(hidden + frame * cells, weights, cells, 4 * cells, g * cells + cell);
    float kept = sigmoid(gate[0]) * state[cell] + sigmoid(gate[1]) * tanh(gate[2]);
    state[cell] = kept;
    hidden[(frame + 1) * cells + cell] = sigmoid(gate[3]) * tanh(kept);
}

/* The range is (letters, frames). */
kernel void softmax(global float *out, global const float *in)
{
    int letter = get_global_id(0), letters = get_global_size(0), row = get_global_id(1) * letters;
    float largest = in[row], total = 0;
    for (int i = 1; i < letters; i++)
        largest = fmax(largest, in[row + i]);
    for (int i = 0; i < letters; i++)
        total += exp(in[row + i] - largest);
    out[row + letter] = exp(in[row + letter] - largest) / total;
}
