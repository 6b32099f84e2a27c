// What nearly every source of the harness needs besides the standard headers.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../host_core/precompiled.hpp"
