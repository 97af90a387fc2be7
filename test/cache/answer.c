/* answer source|binary|il FILE OPTIONS: builds the file, runs its kernel `answer`, and prints the int that it
 * stores. The build log goes to stderr. */
#include "../opencl/client.h"

#include <CL/cl_ext.h>
#include <string.h>

static cl_program create(const Client *client, const char *form, const unsigned char *bytes, size_t size,
                         cl_int *status)
{
    if (!strcmp(form, "binary"))
        return clCreateProgramWithBinary(client->context, 1, &client->device, &size, &bytes, NULL, status);
    if (!strcmp(form, "source"))
        return clCreateProgramWithSource(client->context, 1, (const char **)&bytes, &size, status);
    clCreateProgramWithILKHR_fn with_il =
        (clCreateProgramWithILKHR_fn)clGetExtensionFunctionAddressForPlatform(client->platform,
                                                                              "clCreateProgramWithILKHR");
    return with_il(client->context, bytes, size, status);
}

int main(int argc, char **argv)
{
    static unsigned char bytes[1 << 16];
    FILE *file = argc == 4 ? fopen(argv[2], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(bytes, 1, sizeof bytes - 1, file);
    fclose(file);

    Client client = client_open(NULL);
    cl_int status;
    cl_program program = create(&client, argv[1], bytes, size, &status);
    require_success(status, "creating the program");
    cl_kernel kernel = client_kernel_of(&client, program, argv[3], "answer");
    cl_mem result = client_buffer(&client, sizeof(int), NULL);
    REQUIRE(clSetKernelArg(kernel, 0, sizeof(cl_mem), &result));
    REQUIRE(client_launch(client.queue, kernel, 1, NULL));
    printf("%d\n", client_read_int(client.queue, result, 0));
    REQUIRE(clReleaseMemObject(result));
    REQUIRE(clReleaseKernel(kernel));
    client_close(&client);
    return 0;
}
