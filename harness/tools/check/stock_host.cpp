// The host for modules that need no service of an engine's own.
#include "swapgate/host.hpp"
#include "swapgate/module.h"

SWG_IDENTITY("*", 0);

int main() { return swapgate::run_headless_host({}); }
