#include "tools/trace/traced_process.hpp"

#include <algorithm>
#include <cctype>

namespace swapgate::harness {

std::string TracedImage::stem() const {
  std::string name = file->path().filename();
  std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return name;
}

bool TracedImage::is_related_to(const TracedImage& other) const {
  if (stem() == other.stem()) return true;
  return facts() != nullptr && other.facts() != nullptr && std::ranges::any_of(facts()->exports, [&](const auto& each) {
           const bool is_own = each.second.binding == SymbolBinding::strong &&
                               each.second.kind != SymbolKind::untyped && each.first != "_init" &&
                               each.first != "_fini";
           return is_own && other.facts()->exports.contains(each.first);
         });
}

// A thread may fault between the unload and the word of it.
const TracedImage* TracedProcess::unloaded_at(std::uint64_t address) const {
  const auto holds = [&](const TracedImage& image) { return image.is_closing && image.range.contains(address); };
  if (const auto found = std::ranges::find_if(unloaded, holds); found != unloaded.end()) return &*found;
  const auto found = std::ranges::find_if(loaded, holds);
  return found != loaded.end() ? &*found : nullptr;
}

}  // namespace swapgate::harness
