/* A library of a module's own. */
__declspec(dllexport) int points_for_a_frame(void) { return POINTS; }
