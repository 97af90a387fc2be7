/* A dead object is kept for the next of its type and never freed. The loader reads a handle's dispatch
 * pointer before we see it, so only then can a released handle get an error code instead of a crash. */
#include "object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t dead_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    Object *oldest, *newest;
} dead[OBJECT_TYPE_COUNT];

void *object_new(ObjectType type, size_t size, void (*destroy)(void *object))
{
    pthread_mutex_lock(&dead_lock);
    Object *object = dead[type].oldest;
    if (object)
        dead[type].oldest = object->next_dead;
    pthread_mutex_unlock(&dead_lock);

    if (object)
        memset(object + 1, 0, size - sizeof *object);
    else if (!(object = calloc(1, size)))
        return NULL;
    object->dispatch = &dispatch_table;
    object->destroy = destroy;
    object->generation++;
    atomic_init(&object->references, 1);
    atomic_init(&object->holds, 1);
    atomic_store_explicit(&object->type, type, memory_order_release);
    return object;
}

bool object_is(const void *handle, ObjectType type)
{
    const Object *object = handle;
    return object && object->dispatch == &dispatch_table && object->type == type;
}

void *object_hold(void *handle)
{
    Object *object = handle;
    if (object)
        object->holds++;
    return object;
}

void object_drop(void *handle)
{
    Object *object = handle;
    if (!object || --object->holds)
        return;
    ObjectType type = atomic_exchange(&object->type, OBJECT_DEAD);
    object->destroy(object);

    pthread_mutex_lock(&dead_lock);
    object->next_dead = NULL;
    *(dead[type].oldest ? &dead[type].newest->next_dead : &dead[type].oldest) = object;
    dead[type].newest = object;
    pthread_mutex_unlock(&dead_lock);
}

cl_int object_retain(void *handle, ObjectType type, cl_int invalid)
{
    if (!object_is(handle, type))
        return invalid;
    Object *object = object_hold(handle);
    object->references++;
    return CL_SUCCESS;
}

cl_int object_release(void *handle, ObjectType type, cl_int invalid)
{
    Object *object = handle;
    if (!object_is(object, type) || !object->references)
        return invalid;
    object->references--;
    object_drop(object);
    return CL_SUCCESS;
}

void *object_result(void *handle, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    if (status == CL_SUCCESS)
        return handle;
    object_drop(handle);
    return NULL;
}
