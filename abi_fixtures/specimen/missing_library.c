/* A library that a generation links against, and that is gone by the time it is loaded. */
void specimen_missing_function(void) {}
