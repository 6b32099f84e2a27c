// Compiled with -fno-exceptions and -fno-rtti, as many engines are.
#include "swapgate/checkpoint.hpp"
#include "swapgate/control.hpp"
#include "swapgate/document.hpp"
#include "swapgate/editor.hpp"
#include "swapgate/host.hpp"
#include "swapgate/image.hpp"
#include "swapgate/live_editing.hpp"
#include "swapgate/module.hpp"
#include "swapgate/os/loader.hpp"
#include "swapgate/os/process.hpp"
#include "swapgate/os/seam.hpp"
#include "swapgate/os/watch.hpp"
#include "swapgate/shipped_game.hpp"
#include "swapgate/store.hpp"
#include "swapgate/supervisor.hpp"
#include "swapgate/symbolizer.hpp"

#if defined NLOHMANN_JSON_VERSION_MAJOR || defined TOML_LIB_MAJOR
#error "a public header exposes a JSON or TOML library"
#endif
