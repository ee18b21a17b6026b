// What happens to an exception that nothing catches, in the words of GCC's library. It would otherwise be a bare trap.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

// The real demangler would double the size of a small program. This knows plain names, and shows others as they are.
static void show_type(const char *name) {
  if (!strcmp(name, "i") || !strcmp(name, "PKc")) return (void)fputs(*name == 'i' ? "int" : "char const*", stderr);
  char plain[256] = "", *rest = const_cast<char *>(name) + (*name == 'N');
  if (!strncmp(rest, "St", 2)) strcpy(plain, "::std"), rest += 2;
  for (size_t size; (size = strtoul(rest, &rest, 10)) && size <= strlen(rest) && strlen(plain) + size < 250; rest += size)
    if (strncmp(rest, "__", 2)) strncat(strcat(plain, "::"), rest, size);
  fputs(*plain && (!*rest || !strcmp(rest, "E")) ? plain + 2 : name, stderr);
}

static void explain() {
  if (const std::type_info *type = abi::__cxa_current_exception_type()) {
    fputs("terminate called after throwing an instance of '", stderr);
    show_type(type->name());
    fputs("'\n", stderr);
    try {
      throw;
    } catch (const std::exception &problem) {
      fprintf(stderr, "  what():  %s\n", problem.what());
    } catch (...) {
    }
  } else {
    fputs("terminate called without an active exception\n", stderr);
  }
  abort();
}

extern "C" void __catch_all(void (*program)()) {
  std::set_terminate(explain);
  try {
    program();
  } catch (...) {
    std::terminate();
  }
}
