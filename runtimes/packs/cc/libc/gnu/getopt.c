/* glibc's getopt finds options after operands too. */
#include <getopt.h>
#include <stddef.h>

int getopt(int count, char *const *arguments, const char *options) { return getopt_long(count, arguments, options, NULL, NULL); }
