/* A real library whose behaviour lives in the program that loads it. */
#include "swapgate/module.h"

SWG_IDENTITY("tests", 0);

swg_status puppet_entry(swg_module* table, swg_reason* reason, void (*inside)(int));

static void inside(int signal) { (void)signal; }

swg_status swg_module_entry(swg_module* table, swg_reason* reason) { return puppet_entry(table, reason, inside); }
