/* For `void main()`. The driver adds it when the linker has found that main has that type. */
void other_main(void) __asm__("main");

int __main_void(void) { return other_main(), 0; }
