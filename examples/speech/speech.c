/* Runs a small network shaped like DeepSpeech's from a SPIR module, with random weights and input, and checks
 * it against the CPU. It is a plain OpenCL program: nothing here is particular to vc4cc. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 16, FEATURES = 26, CELLS = 64, LETTERS = 29, LARGEST_MODULE = 1 << 20 };

#define CLIP 20.0f
#define TOLERANCE 1e-3

static cl_context context;
static cl_command_queue queue;
static cl_program program;

/* Every layer is computed twice: on the device from `buffer`, and on the CPU from `values`. */
typedef struct {
    float *values;
    cl_mem buffer;
    int width;
} Matrix;

typedef struct {
    size_t size;
    const void *value;
} Argument;

#define ARGUMENT(lvalue) ((Argument){sizeof(lvalue), &(lvalue)})

static void check(cl_int status, const char *doing)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "speech: %s failed with OpenCL error %d\n", doing, status);
        exit(EXIT_FAILURE);
    }
}

static void build(const char *path)
{
    static unsigned char module[LARGEST_MODULE];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size_t size = fread(module, 1, sizeof module, file);
    fclose(file);

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating a queue");
    program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char *[]){module}, NULL,
                                        &status);
    check(status, "loading the module");

    status = clBuildProgram(program, 1, &device, "-x spir -spir-std=1.2", NULL, NULL);
    char log[4096] = "";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
    check(status, "building the module");
}

/* Filled with random numbers between -spread and spread. */
static Matrix matrix(int rows, int width, float spread)
{
    static float pool[1 << 17];
    static size_t used;
    size_t count = (size_t)rows * (size_t)width;
    check(used + count <= sizeof pool / sizeof *pool ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating");
    float *values = pool + used;
    used += count;
    for (size_t i = 0; i < count; i++)
        values[i] = spread * ((float)rand() / (float)RAND_MAX * 2 - 1);
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &status);
    check(status, "creating a buffer");
    return (Matrix){values, buffer, width};
}

static Matrix random_weights(int inputs, int outputs)
{
    return matrix(inputs + 1, outputs, sqrtf(6.0f / (float)inputs));
}

/* The arguments end with one of size 0. */
static void launch(const char *name, int width, int height, const Argument *arguments)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, name);
    for (cl_uint i = 0; arguments[i].size; i++)
        check(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value), name);
    const size_t range[] = {(size_t)width, (size_t)height};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, range, NULL, 0, NULL, NULL), name);
    clReleaseKernel(kernel);
}

static float *row(Matrix m, int index)
{
    return &m.values[index * m.width];
}

static double weighted_sum(Matrix in, int frame, Matrix weights, int output)
{
    double sum = row(weights, in.width)[output];
    for (int i = 0; i < in.width; i++)
        sum += (double)row(in, frame)[i] * row(weights, i)[output];
    return sum;
}

static Matrix dense(Matrix in, int outputs, float clip)
{
    Matrix weights = random_weights(in.width, outputs), out = matrix(FRAMES, outputs, 0);
    launch("dense", outputs, FRAMES,
           (Argument[]){ARGUMENT(out.buffer),
                        ARGUMENT(in.buffer),
                        ARGUMENT(weights.buffer),
                        ARGUMENT(in.width),
                        ARGUMENT(clip),
                        {0}});
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int output = 0; output < outputs; output++) {
            float sum = (float)weighted_sum(in, frame, weights, output);
            row(out, frame)[output] = clip > 0 ? fminf(fmaxf(sum, 0), clip) : sum;
        }
    }
    return out;
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static Matrix lstm(Matrix in)
{
    Matrix gates = dense(in, 4 * CELLS, 0), weights = random_weights(CELLS, 4 * CELLS);
    Matrix hidden = matrix(FRAMES + 1, CELLS, 0), state = matrix(1, CELLS, 0), out = matrix(FRAMES, CELLS, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        launch("lstm", CELLS, 1,
               (Argument[]){ARGUMENT(hidden.buffer),
                            ARGUMENT(state.buffer),
                            ARGUMENT(gates.buffer),
                            ARGUMENT(weights.buffer),
                            ARGUMENT(frame),
                            {0}});
        for (int cell = 0; cell < CELLS; cell++) {
            double gate[4];
            for (int g = 0; g < 4; g++)
                gate[g] = row(gates, frame)[g * CELLS + cell] +
                          weighted_sum(hidden, frame, weights, g * CELLS + cell);
            double kept = sigmoid(gate[0]) * state.values[cell] + sigmoid(gate[1]) * tanh(gate[2]);
            state.values[cell] = (float)kept;
            row(out, frame)[cell] = row(hidden, frame + 1)[cell] = (float)(sigmoid(gate[3]) * tanh(kept));
        }
    }
    const size_t row_bytes = CELLS * sizeof(float);
    check(clEnqueueCopyBuffer(queue, hidden.buffer, out.buffer, row_bytes, 0, FRAMES * row_bytes, 0, NULL,
                              NULL),
          "copying");
    return out;
}

static Matrix softmax(Matrix in)
{
    Matrix out = matrix(FRAMES, in.width, 0);
    launch("softmax", in.width, FRAMES, (Argument[]){ARGUMENT(out.buffer), ARGUMENT(in.buffer), {0}});
    for (int frame = 0; frame < FRAMES; frame++) {
        float total = 0;
        for (int i = 0; i < in.width; i++)
            total += expf(row(in, frame)[i]);
        for (int i = 0; i < in.width; i++)
            row(out, frame)[i] = expf(row(in, frame)[i]) / total;
    }
    return out;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: speech MODULE\n", stderr);
        return EXIT_FAILURE;
    }
    build(argv[1]);
    Matrix layer = matrix(FRAMES, FEATURES, 10);
    for (int i = 0; i < 3; i++)
        layer = dense(layer, CELLS, CLIP);
    layer = dense(lstm(layer), CELLS, CLIP);
    layer = softmax(dense(layer, LETTERS, 0));

    float got[FRAMES * LETTERS];
    check(clEnqueueReadBuffer(queue, layer.buffer, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL),
          "running the network");
    int right = 0;
    for (int i = 0; i < FRAMES * LETTERS; i++)
        right += fabsf(got[i] - layer.values[i]) <= TOLERANCE * layer.values[i];
    printf("%d of %d probabilities are within %g of the CPU's\n", right, FRAMES * LETTERS, TOLERANCE);
    return right == FRAMES * LETTERS ? EXIT_SUCCESS : EXIT_FAILURE;
}
