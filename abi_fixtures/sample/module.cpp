// The code that saves and restores the state. In a file of its own, it is compiled again only when pond.hpp changes.
#include "pond.hpp"

SWG_MODULE(Pond, POND_SDK, POND_LAYOUT);
