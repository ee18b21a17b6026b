/* glibc's words for errors. */
#include <locale.h>

const char *__linux_strerror(int number);

char *strerror(int number) { return (char *)__linux_strerror(number); }
char *__strerror_l(int number, locale_t locale) { return strerror(number); }
weak_alias(__strerror_l, strerror_l);
