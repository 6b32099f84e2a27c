// Compiled with -fno-exceptions and -fno-rtti, as many engines are, and with no private header in reach.
#include "swapgate/editor.hpp"
#include "swapgate/host.hpp"
#include "swapgate/live_editing.hpp"
#include "swapgate/module.hpp"
#include "swapgate/reloader.h"
#include "swapgate/shipped_game.hpp"
#include "swapgate/supervisor.hpp"

#if defined NLOHMANN_JSON_VERSION_MAJOR || defined TOML_LIB_MAJOR
#error "a public header exposes a JSON or TOML library"
#endif
