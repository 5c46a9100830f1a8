// Plugin with as much initial-exec thread-local data as the loader has spare room for.
static __thread __attribute__((tls_model("initial-exec"))) char data[1600];

char* plugin_data(void) { return data; }
