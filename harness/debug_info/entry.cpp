#include "debug_info/entry.hpp"

#include "debug_info/reader.hpp"

namespace swapgate::harness {

std::string_view Entry::name() const { return *this ? reader->name_of(*this) : std::string_view(); }

reports::SourceLine Entry::declared_at() const { return *this ? reader->declared_at(*this) : reports::SourceLine{}; }

std::optional<std::uint64_t> Entry::line() const { return *this ? reader->line_of(*this) : std::nullopt; }

bool Entry::is_rust() const { return *this && reader->is_rust(*this); }

bool Entry::is_zig() const { return *this && reader->is_zig(); }

TypeView Entry::type() const { return *this ? reader->type_of(*this) : TypeView{}; }

bool Entry::is_constant() const { return *this && reader->is_constant(*this); }

}  // namespace swapgate::harness
