// What open_libraries opens many copies of.
__attribute__((visibility("default"))) void work_briefly(void) {
    for (int i = 0; i < 100000; i++) __asm__ volatile("");
}
