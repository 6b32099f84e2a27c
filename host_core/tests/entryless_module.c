/* A library that is no module. */
int unrelated_function(void) { return 0; }
