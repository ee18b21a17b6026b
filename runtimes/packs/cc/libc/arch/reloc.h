/* musl's dlopen, which only fails, includes this for a loader that is not built. */
