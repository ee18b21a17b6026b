/* A function must be called with its own type, so clang gives each form of main another name.
   The linker takes this file unless the program has `int main(void)`. */
extern int __argc;
extern char **__argv;
int __main_argc_argv(int, char **);

int __main_void(void) { return __main_argc_argv(__argc, __argv); }
