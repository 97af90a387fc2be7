/* What the device lacks. The loader jumps through the dispatch table without looking, so each call needs a
 * function that returns an error. */
#include "object.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define REFUSE(name, status, ...) \
    cl_int name(__VA_ARGS__)      \
    {                             \
        return status;            \
    }

#define REFUSE_TO_CREATE(name, type, status, ...)       \
    type name(__VA_ARGS__, cl_int *status_out)          \
    {                                                   \
        return object_result(NULL, status, status_out); \
    }

/* Images and samplers. */
REFUSE_TO_CREATE(clCreateImage2D, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 const cl_image_format *c, size_t d, size_t e, size_t f, void *g)
REFUSE_TO_CREATE(clCreateImage3D, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 const cl_image_format *c, size_t d, size_t e, size_t f, size_t g, size_t h, void *i)
REFUSE_TO_CREATE(clCreateSampler, cl_sampler, CL_INVALID_OPERATION, cl_context a, cl_bool b,
                 cl_addressing_mode c, cl_filter_mode d)
REFUSE_TO_CREATE(clEnqueueMapImage, void *, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c,
                 cl_map_flags d, const size_t *e, const size_t *f, size_t *g, size_t *h, cl_uint i,
                 const cl_event *j, cl_event *k)
REFUSE_TO_CREATE(clCreateImage, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 const cl_image_format *c, const cl_image_desc *d, void *e)
REFUSE_TO_CREATE(clCreateSamplerWithProperties, cl_sampler, CL_INVALID_OPERATION, cl_context a,
                 const cl_sampler_properties *b)
REFUSE_TO_CREATE(clCreateImageWithProperties, cl_mem, CL_INVALID_OPERATION, cl_context a,
                 const cl_mem_properties *b, cl_mem_flags c, const cl_image_format *d, const cl_image_desc *e,
                 void *f)
REFUSE(clGetImageInfo, CL_INVALID_MEM_OBJECT, cl_mem a, cl_image_info b, size_t c, void *d, size_t *e)
REFUSE(clRetainSampler, CL_INVALID_SAMPLER, cl_sampler a)
REFUSE(clReleaseSampler, CL_INVALID_SAMPLER, cl_sampler a)
REFUSE(clGetSamplerInfo, CL_INVALID_SAMPLER, cl_sampler a, cl_sampler_info b, size_t c, void *d, size_t *e)
REFUSE(clEnqueueReadImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c, const size_t *d,
       const size_t *e, size_t f, size_t g, void *h, cl_uint i, const cl_event *j, cl_event *k)
REFUSE(clEnqueueWriteImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c, const size_t *d,
       const size_t *e, size_t f, size_t g, const void *h, cl_uint i, const cl_event *j, cl_event *k)
REFUSE(clEnqueueCopyImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c, const size_t *d,
       const size_t *e, const size_t *f, cl_uint g, const cl_event *h, cl_event *i)
REFUSE(clEnqueueCopyImageToBuffer, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c,
       const size_t *d, const size_t *e, size_t f, cl_uint g, const cl_event *h, cl_event *i)
REFUSE(clEnqueueCopyBufferToImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c, size_t d,
       const size_t *e, const size_t *f, cl_uint g, const cl_event *h, cl_event *i)
REFUSE(clEnqueueFillImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, const void *c, const size_t *d,
       const size_t *e, cl_uint f, const cl_event *g, cl_event *h)

/* Sub-devices, separate compilation, and native and built-in kernels. */
REFUSE_TO_CREATE(clCreateProgramWithBuiltInKernels, cl_program, CL_INVALID_VALUE, cl_context a, cl_uint b,
                 const cl_device_id *c, const char *d)
REFUSE_TO_CREATE(clLinkProgram, cl_program, CL_LINKER_NOT_AVAILABLE, cl_context a, cl_uint b,
                 const cl_device_id *c, const char *d, cl_uint e, const cl_program *f,
                 void (*g)(cl_program, void *), void *h)
REFUSE(clSetCommandQueueProperty, CL_INVALID_OPERATION, cl_command_queue a, cl_command_queue_properties b,
       cl_bool c, cl_command_queue_properties *d)
REFUSE(clEnqueueNativeKernel, CL_INVALID_OPERATION, cl_command_queue a, void (*b)(void *), void *c, size_t d,
       cl_uint e, const cl_mem *f, const void **g, cl_uint h, const cl_event *i, cl_event *j)
REFUSE(clCreateSubDevicesEXT, CL_INVALID_OPERATION, cl_device_id a, const cl_device_partition_property_ext *b,
       cl_uint c, cl_device_id *d, cl_uint *e)
REFUSE(clRetainDeviceEXT, CL_INVALID_OPERATION, cl_device_id a)
REFUSE(clReleaseDeviceEXT, CL_INVALID_OPERATION, cl_device_id a)
REFUSE(clCreateSubDevices, CL_INVALID_VALUE, cl_device_id a, const cl_device_partition_property *b, cl_uint c,
       cl_device_id *d, cl_uint *e)

/* Sharing with OpenGL and EGL. */
REFUSE_TO_CREATE(clCreateFromGLBuffer, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 cl_GLuint c)
REFUSE_TO_CREATE(clCreateFromGLTexture2D, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 cl_GLenum c, cl_GLint d, cl_GLuint e)
REFUSE_TO_CREATE(clCreateFromGLTexture3D, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 cl_GLenum c, cl_GLint d, cl_GLuint e)
REFUSE_TO_CREATE(clCreateFromGLRenderbuffer, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 cl_GLuint c)
REFUSE_TO_CREATE(clCreateEventFromGLsyncKHR, cl_event, CL_INVALID_OPERATION, cl_context a, cl_GLsync b)
REFUSE_TO_CREATE(clCreateFromGLTexture, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b,
                 cl_GLenum c, cl_GLint d, cl_GLuint e)
REFUSE_TO_CREATE(clCreateFromEGLImageKHR, cl_mem, CL_INVALID_OPERATION, cl_context a, CLeglDisplayKHR b,
                 CLeglImageKHR c, cl_mem_flags d, const cl_egl_image_properties_khr *e)
REFUSE_TO_CREATE(clCreateEventFromEGLSyncKHR, cl_event, CL_INVALID_OPERATION, cl_context a, CLeglSyncKHR b,
                 CLeglDisplayKHR c)
REFUSE(clGetGLObjectInfo, CL_INVALID_OPERATION, cl_mem a, cl_gl_object_type *b, cl_GLuint *c)
REFUSE(clGetGLTextureInfo, CL_INVALID_OPERATION, cl_mem a, cl_gl_texture_info b, size_t c, void *d, size_t *e)
REFUSE(clEnqueueAcquireGLObjects, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, const cl_mem *c,
       cl_uint d, const cl_event *e, cl_event *f)
REFUSE(clEnqueueReleaseGLObjects, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, const cl_mem *c,
       cl_uint d, const cl_event *e, cl_event *f)
REFUSE(clGetGLContextInfoKHR, CL_INVALID_OPERATION, const cl_context_properties *a, cl_gl_context_info b,
       size_t c, void *d, size_t *e)
REFUSE(clEnqueueAcquireEGLObjectsKHR, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, const cl_mem *c,
       cl_uint d, const cl_event *e, cl_event *f)
REFUSE(clEnqueueReleaseEGLObjectsKHR, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, const cl_mem *c,
       cl_uint d, const cl_event *e, cl_event *f)

/* OpenCL 2.0 and later. */
REFUSE_TO_CREATE(clCreatePipe, cl_mem, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b, cl_uint c,
                 cl_uint d, const cl_pipe_properties *e)
REFUSE_TO_CREATE(clCloneKernel, cl_kernel, CL_INVALID_OPERATION, cl_kernel a)
REFUSE_TO_CREATE(clCreateBufferWithProperties, cl_mem, CL_INVALID_OPERATION, cl_context a,
                 const cl_mem_properties *b, cl_mem_flags c, size_t d, void *e)
REFUSE(clGetPipeInfo, CL_INVALID_OPERATION, cl_mem a, cl_pipe_info b, size_t c, void *d, size_t *e)
REFUSE(clEnqueueSVMFree, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, void **c,
       void (*d)(cl_command_queue, cl_uint, void **, void *), void *e, cl_uint f, const cl_event *g,
       cl_event *h)
REFUSE(clEnqueueSVMMemcpy, CL_INVALID_OPERATION, cl_command_queue a, cl_bool b, void *c, const void *d,
       size_t e, cl_uint f, const cl_event *g, cl_event *h)
REFUSE(clEnqueueSVMMemFill, CL_INVALID_OPERATION, cl_command_queue a, void *b, const void *c, size_t d,
       size_t e, cl_uint f, const cl_event *g, cl_event *h)
REFUSE(clEnqueueSVMMap, CL_INVALID_OPERATION, cl_command_queue a, cl_bool b, cl_map_flags c, void *d,
       size_t e, cl_uint f, const cl_event *g, cl_event *h)
REFUSE(clEnqueueSVMUnmap, CL_INVALID_OPERATION, cl_command_queue a, void *b, cl_uint c, const cl_event *d,
       cl_event *e)
REFUSE(clSetKernelArgSVMPointer, CL_INVALID_OPERATION, cl_kernel a, cl_uint b, const void *c)
REFUSE(clSetKernelExecInfo, CL_INVALID_OPERATION, cl_kernel a, cl_kernel_exec_info b, size_t c, const void *d)
REFUSE(clGetKernelSubGroupInfoKHR, CL_INVALID_OPERATION, cl_kernel a, cl_device_id b,
       cl_kernel_sub_group_info c, size_t d, const void *e, size_t f, void *g, size_t *h)
REFUSE(clEnqueueSVMMigrateMem, CL_INVALID_OPERATION, cl_command_queue a, cl_uint b, const void **c,
       const size_t *d, cl_mem_migration_flags e, cl_uint f, const cl_event *g, cl_event *h)
REFUSE(clGetDeviceAndHostTimer, CL_INVALID_OPERATION, cl_device_id a, cl_ulong *b, cl_ulong *c)
REFUSE(clGetHostTimer, CL_INVALID_OPERATION, cl_device_id a, cl_ulong *b)
REFUSE(clGetKernelSubGroupInfo, CL_INVALID_OPERATION, cl_kernel a, cl_device_id b, cl_kernel_sub_group_info c,
       size_t d, const void *e, size_t f, void *g, size_t *h)
REFUSE(clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION, cl_context a, cl_device_id b, cl_command_queue c)
REFUSE(clSetProgramReleaseCallback, CL_INVALID_OPERATION, cl_program a, void (*b)(cl_program, void *),
       void *c)
REFUSE(clSetProgramSpecializationConstant, CL_INVALID_OPERATION, cl_program a, cl_uint b, size_t c,
       const void *d)
REFUSE(clSetContextDestructorCallback, CL_INVALID_OPERATION, cl_context a, void (*b)(cl_context, void *),
       void *c)

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return NULL;
}

void clSVMFree(cl_context context, void *pointer)
{
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (formats && !capacity)
        return CL_INVALID_VALUE;
    if (count)
        *count = 0;
    return CL_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */
