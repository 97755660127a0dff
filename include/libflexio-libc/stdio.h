/* The DPA's C library. dpacc warns of calls that it lacks. */
#include <stdio.h>
