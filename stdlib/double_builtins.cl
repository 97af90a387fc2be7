/* The few built-ins that a module may call with doubles. Source cannot: the device does not list cl_khr_fp64.
 * They are written with plain operators, which the compiler turns into the routines of double.cl. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable))

BUILTIN double sqrt(double x)
{
    return __builtin_sqrt(x);
}

BUILTIN double fabs(double x)
{
    return __builtin_fabs(x);
}

BUILTIN double mad(double a, double b, double c)
{
    return a * b + c;
}

#define CONVERSION(name, to, from) \
    BUILTIN to name(from x)        \
    {                              \
        return (to)x;              \
    }

/* Only the default rounding, under both of its names. */
#define CONVERSIONS(name, type, rounding)        \
    CONVERSION(convert_double, double, type)     \
    CONVERSION(convert_double_rte, double, type) \
    CONVERSION(convert_##name, type, double)     \
    CONVERSION(convert_##name##_##rounding, type, double)

CONVERSIONS(char, char, rtz)
CONVERSIONS(uchar, unsigned char, rtz)
CONVERSIONS(short, short, rtz)
CONVERSIONS(ushort, unsigned short, rtz)
CONVERSIONS(int, int, rtz)
CONVERSIONS(uint, unsigned int, rtz)
CONVERSIONS(long, long, rtz)
CONVERSIONS(ulong, unsigned long, rtz)
CONVERSIONS(float, float, rte)
CONVERSION(convert_double, double, double)
