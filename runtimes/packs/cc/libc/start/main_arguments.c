/* The linker takes this file if the program's main has neither of the two standard forms. */
extern char **__environ;
int other_main(int, char **, char **) __asm__("main");

int __main_argc_argv(int count, char **arguments) { return other_main(count, arguments, __environ); }
