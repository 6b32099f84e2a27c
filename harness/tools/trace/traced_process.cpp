#include "tools/trace/traced_process.hpp"

#include <algorithm>
#include <cctype>

namespace swapgate::harness {
namespace {

bool is_own_export(const SymbolTable::value_type& symbol) {
  const auto& [name, entry] = symbol;
  return entry.binding == SymbolBinding::strong && entry.kind != SymbolKind::untyped && name != "_init" &&
         name != "_fini";
}

bool are_about_equal(std::size_t one, std::size_t other) {
  return 4 * std::max(one, other) <= 5 * std::min(one, other);
}

bool import_about_the_same(const ImageFacts& one, const ImageFacts& other) {
  const auto shared = static_cast<std::size_t>(
      std::ranges::count_if(one.imports, [&](const auto& each) { return other.imports.contains(each.first); }));
  return are_about_equal(shared, std::max(one.imports.size(), other.imports.size()));
}

// Plugins of one program have their entry in common, and little else.
bool have_most_functions_in_common(const ImageFile& one, const ImageFile& other) {
  const auto& ours = one.own_functions();
  const auto& theirs = other.own_functions();
  const auto shared = std::ranges::count_if(ours, [&](std::string_view name) { return theirs.contains(name); });
  if (2 * static_cast<std::size_t>(shared) <= std::min(ours.size(), theirs.size())) return false;
  if (!one.debug().is_stripped() && !other.debug().is_stripped()) return true;
  return are_about_equal(one.library()->bytes().size(), other.library()->bytes().size()) &&
         import_about_the_same(one.library()->facts(), other.library()->facts());
}

}  // namespace

std::string TracedImage::stem() const {
  std::string name = file_name();
  std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return name;
}

bool TracedImage::shares_an_export_with(const TracedImage& other) const {
  return facts() != nullptr && other.facts() != nullptr && std::ranges::any_of(facts()->exports, [&](const auto& each) {
           return is_own_export(each) && other.facts()->exports.contains(each.first);
         });
}

bool TracedImage::is_version_of(const TracedImage& other) const {
  if (facts() == nullptr || other.facts() == nullptr || !is_own() || !other.is_own()) return false;
  const bool exports_nothing = std::ranges::none_of(facts()->exports, is_own_export) &&
                               std::ranges::none_of(other.facts()->exports, is_own_export);
  if (!exports_nothing && !shares_an_export_with(other)) return false;
  if (stem() == other.stem() || (!facts()->own_name.empty() && facts()->own_name == other.facts()->own_name))
    return true;
  return have_most_functions_in_common(*file, *other.file) ||
         file->library()->bytes() == other.file->library()->bytes();
}

void Growth::add(std::uint64_t amount, std::uint64_t step) {
  if (has_begun && amount >= last + step) {
    last = amount;
    ++rises;
  } else {
    *this = {.first = amount, .last = amount, .has_begun = true};
  }
}

// A thread may fault between the unload and the word of it.
const TracedImage* TracedProcess::unloaded_at(std::uint64_t address) const {
  const TracedImage* image = image_at(address);
  return image != nullptr && image->is_closing ? image : nullptr;
}

const TracedImage* TracedProcess::image_at(std::uint64_t address) const {
  return newest([&](const TracedImage& each) { return each.range.contains(address); });
}

const TracedImage* TracedProcess::generation_before(const TracedImage& image) const {
  const TracedImage* same_file =
      newest([&](const TracedImage& each) { return each.file->path().native() == image.file->path().native(); });
  return newest([&](const TracedImage& each) {
    return same_file != nullptr ? each.family == same_file->family : image.is_version_of(each);
  });
}

const TracedImage* TracedProcess::user_of(const TracedImage& image) const {
  const auto is_it = [&](const std::string& name) { return image.names.contains(name); };
  const auto user = std::ranges::find_if(loaded, [&](const TracedImage& each) {
    return !each.was_left && each.facts() != nullptr && std::ranges::any_of(each.facts()->needed, is_it);
  });
  return user != loaded.end() ? &*user : nullptr;
}

}  // namespace swapgate::harness
