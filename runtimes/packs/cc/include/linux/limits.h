/* The kernel's limits, such as PATH_MAX, which libc has too. */
#include <limits.h>
