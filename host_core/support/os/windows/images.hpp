// What the headers of a mapped image say, and the slots through which it calls other libraries.
#pragma once

#include <functional>
#include <vector>

#include "support/os/memory.hpp"
#include "win32.hpp"

namespace swapgate::os {

// Of this process.
std::vector<HMODULE> loaded_images();
AddressRange range_of(HMODULE image) noexcept;

struct ImportSlot {
  const char* library;
  std::string_view name;  // Empty for one that goes by its number.
  void** slot;
};

void for_each_import(HMODULE image, const std::function<void(const ImportSlot&)>& visit);
// From now on the image calls `function`. Where that cannot be arranged, nothing changes.
void redirect(const ImportSlot& import, void* function) noexcept;

// From now on has_handler_in knows the handlers that this library adds to lists which Windows does not show.
void watch_handlers(HMODULE library);

}  // namespace swapgate::os
