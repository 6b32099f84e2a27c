#include "debug_info/pdb/converter/program.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "debug_info/pdb/scopes.hpp"

namespace swapgate::harness::pdb {
namespace {

constexpr int links_limit = 1000;

void replace_each(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

void unwrap_rust_enums(std::string& name) {
  constexpr std::string_view wrapper = "enum2$<";
  for (std::size_t start = 0; (start = name.find(wrapper, start)) != std::string::npos;) {
    name.erase(start, wrapper.size());
    std::size_t end = start;
    for (int depth = 1; end < name.size(); ++end) {
      if (name[end] == '<') ++depth;
      if (name[end] == '>' && --depth == 0) break;
    }
    const bool follows_space = end > start && name[end - 1] == ' ';
    name.erase(follows_space ? end - 1 : end, follows_space ? 2 : 1);
  }
}

}  // namespace

void give_up(std::string_view reason) {
  std::fwrite(reason.data(), 1, reason.size(), stderr);
  std::_Exit(static_cast<int>(ConverterExit::unreadable));
}

TypeId Program::add(Type type) {
  type.is_known = true;
  types.push_back(std::move(type));
  return static_cast<TypeId>(types.size() - 1);
}

TypeId Program::plain(TypeId type) const {
  for (int links = 0; links < links_limit; ++links) {
    if (type >= types.size()) give_up("it refers to a type that it does not have");
    if (!types[type].stands_for) return type;
    type = *types[type].stands_for;
  }
  give_up("a type is made of itself");
}

bool Program::is_qualified(TypeId type, bool Type::* qualifier) const {
  for (int links = 0; links < links_limit && type < types.size(); ++links) {
    const Type& each = types[type];
    if (each.*qualifier) return true;
    if (!each.stands_for && each.shape != Shape::array) break;
    type = each.stands_for.value_or(each.inner);
  }
  return false;
}

std::string plain_type_name(std::string name) {
  replace_each(name, "`anonymous namespace'", "(anonymous namespace)");
  replace_each(name, "`anonymous-namespace'", "(anonymous namespace)");
  unwrap_rust_enums(name);
  return name;
}

std::string_view own_name_of(const Type& type) {
  if (!type.is_tagged() && type.shape != Shape::function) return type.name;
  const std::string_view name = without_scopes(type.name);
  const bool is_unnamed = name.starts_with("<unnamed") || name.starts_with("<anonymous") || name == "__unnamed";
  return is_unnamed ? std::string_view() : name;
}

std::string with_slashes(std::string_view path) {
  std::string text(path);
  std::ranges::replace(text, '\\', '/');
  return text;
}

}  // namespace swapgate::harness::pdb
