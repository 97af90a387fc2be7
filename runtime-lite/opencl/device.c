/* Programs build their source from these answers, so only memory sizes and the clock may differ between the
 * emulator and a board: otherwise a cache recorded on one would not serve the other. */
#include "device.h"

#include "../cache_entry.h"
#include "reply.h"

#include <pthread.h>
#include <stdio.h>

enum { BROADCOM_VENDOR_ID = 0x14e4, L2_BYTES = 32 * 1024, CACHE_LINE_BYTES = 64 };

struct _cl_device_id the_device = {.object = {.dispatch = &dispatch_table, .type = OBJECT_DEVICE}};

static const struct {
    cl_device_info name;
    uint32_t size, value;
} fixed_numbers[] = {
    {CL_DEVICE_TYPE, sizeof(cl_device_type), CL_DEVICE_TYPE_GPU},
    {CL_DEVICE_VENDOR_ID, sizeof(cl_uint), BROADCOM_VENDOR_ID},
    {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), VARIANT_QPUS},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, sizeof(cl_uint), 3},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), BLOB_MAX_GROUP_SIZE},
    {CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), 32},
    {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t), BLOB_MAX_ARGUMENT_BYTES},
    {CL_DEVICE_MAX_CONSTANT_ARGS, sizeof(cl_uint), 64},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong), 1024 * 1024},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), RT_BUFFER_ALIGNMENT * 8},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_uint), RT_BUFFER_ALIGNMENT},
    {CL_DEVICE_SINGLE_FP_CONFIG, sizeof(cl_device_fp_config), CL_FP_ROUND_TO_ZERO},
    {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof(cl_device_fp_config), 0},
    {CL_DEVICE_HALF_FP_CONFIG, sizeof(cl_device_fp_config), 0},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, sizeof(cl_uint), CL_READ_ONLY_CACHE},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, sizeof(cl_uint), CACHE_LINE_BYTES},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof(cl_ulong), L2_BYTES},
    {CL_DEVICE_LOCAL_MEM_TYPE, sizeof(cl_uint), CL_GLOBAL},
    {CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), BLOB_MAX_LOCAL_BYTES},
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, sizeof(cl_bool), CL_FALSE},
    {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(size_t), 1},
    {CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_AVAILABLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_COMPILER_AVAILABLE, sizeof(cl_bool), CL_TRUE}, /* the cache stands in for one */
    {CL_DEVICE_LINKER_AVAILABLE, sizeof(cl_bool), CL_FALSE},
    {CL_DEVICE_EXECUTION_CAPABILITIES, sizeof(cl_device_exec_capabilities), CL_EXEC_KERNEL},
    {CL_DEVICE_QUEUE_PROPERTIES, sizeof(cl_command_queue_properties), CL_QUEUE_PROFILING_ENABLE},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, sizeof(size_t), RT_PRINTF_BYTES},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_REFERENCE_COUNT, sizeof(cl_uint), 1},
    {CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), 0},
    {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof(cl_uint), 0},
    {CL_DEVICE_PARTITION_PROPERTIES, sizeof(cl_device_partition_property), 0},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof(cl_device_affinity_domain), 0},
    {CL_DEVICE_PARTITION_TYPE, sizeof(cl_device_partition_property), 0},

    /* Lanes hold work-items, so scalar code already fills them. */
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, sizeof(cl_uint), 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, sizeof(cl_uint), 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, sizeof(cl_uint), 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, sizeof(cl_uint), 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, sizeof(cl_uint), 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, sizeof(cl_uint), 0},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, sizeof(cl_uint), 0},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, sizeof(cl_uint), 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, sizeof(cl_uint), 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, sizeof(cl_uint), 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, sizeof(cl_uint), 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof(cl_uint), 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, sizeof(cl_uint), 0},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, sizeof(cl_uint), 0},

    {CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool), CL_FALSE},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, sizeof(cl_uint), 0},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, sizeof(cl_uint), 0},
    {CL_DEVICE_MAX_SAMPLERS, sizeof(cl_uint), 0},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof(size_t), 0},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, sizeof(size_t), 0},
};

static const char extensions[] = "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
                                 "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
                                 "cl_khr_local_int32_extended_atomics cl_khr_icd cl_khr_il_program "
                                 "cl_khr_spir cles_khr_int64";

/* OpenCL has no way to say why a platform has no device, so the cause and its remedy go to stderr. */
static void open_device(void)
{
    if (vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &the_device.runtime) != VC4RT_OK) {
        the_device.runtime = NULL;
        fprintf(stderr, "vc4rt: %s\n", vc4rt_error());
    }
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                      cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const cl_device_type ours = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT;
    const cl_device_type others = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (platform && platform != &the_platform)
        return CL_INVALID_PLATFORM;
    if (!(type & (ours | others)))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? !capacity : !count)
        return CL_INVALID_VALUE;

    bool found = (type & ours) && !pthread_once(&once, open_device) && the_device.runtime;
    if (count)
        *count = found;
    if (found && devices)
        devices[0] = &the_device;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

size_t device_largest_buffer(void)
{
    /* The rest is left for code, scratch memory and the program's other buffers. */
    return (size_t)(vc4rt_device_info(the_device.runtime)->memory_bytes / 4 * 3);
}

cl_int device_check_list(cl_uint count, const cl_device_id *devices)
{
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != &the_device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size)
{
    if (device != &the_device)
        return CL_INVALID_DEVICE;
    const Reply *reply = &(Reply){capacity, value, size};
    for (size_t i = 0; i < sizeof fixed_numbers / sizeof *fixed_numbers; i++)
        if (fixed_numbers[i].name == name)
            return fixed_numbers[i].size == sizeof(cl_uint) ? reply_uint(reply, fixed_numbers[i].value)
                                                            : reply_ulong(reply, fixed_numbers[i].value);

    const Vc4rtDeviceInfo *info = vc4rt_device_info(device->runtime);
    switch (name) {
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return reply_sizes(reply, BLOB_MAX_GROUP_SIZE, BLOB_MAX_GROUP_SIZE, BLOB_MAX_GROUP_SIZE);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return reply_uint(reply, info->clock_hz / 1000000);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply_ulong(reply, info->memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply_ulong(reply, device_largest_buffer());
    case CL_DEVICE_PLATFORM: return reply_pointer(reply, &the_platform);
    case CL_DEVICE_NAME: return reply_string(reply, "VideoCore IV");
    case CL_DEVICE_VENDOR: return reply_string(reply, "Broadcom");
    case CL_DRIVER_VERSION: return reply_string(reply, cache_version().text); /* programs key caches on it */
    case CL_DEVICE_PROFILE: return reply_string(reply, OPENCL_PROFILE);
    case CL_DEVICE_VERSION: return reply_string(reply, OPENCL_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION: return reply_string(reply, "OpenCL C 1.2 vc4cc");
    case CL_DEVICE_EXTENSIONS: return reply_string(reply, extensions);
    case CL_DEVICE_BUILT_IN_KERNELS: return reply_string(reply, "");
    case CL_DEVICE_SPIR_VERSIONS: return reply_string(reply, "1.2");
    case CL_DEVICE_IL_VERSION_KHR:
        return reply_string(reply, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4");
    default: return CL_INVALID_VALUE;
    }
}

cl_int clRetainDevice(cl_device_id device)
{
    return device_check_list(1, &device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return device_check_list(1, &device);
}
