#include "cli/advice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "system/files.hpp"
#include "system/programs.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

fs::file_type type_of(const Path& path) {
  std::error_code unknown;
  return fs::status(path, unknown).type();
}

bool is_plain_file(const Path& path) { return type_of(path) == fs::file_type::regular; }

Advise unless(std::function<bool(const Path&)> is_right, std::string advice) {
  return [is_right = std::move(is_right), advice = std::move(advice)](const std::string& value) {
    return is_right(value) ? std::string() : advice;
  };
}

}  // namespace

Advise unless_exists(std::string advice) {
  return unless([](const Path& path) { return type_of(path) != fs::file_type::not_found; }, std::move(advice));
}

Advise unless_file_ending_in(std::string extension, std::string advice) {
  const auto is_right = [extension = std::move(extension)](const Path& path) {
    return is_plain_file(path) && lower_case(path.extension().native()) == extension;
  };
  return unless(is_right, std::move(advice));
}

Advise unless_shared_library(std::string advice) {
  const auto is_right = [](const Path& path) {
    return is_plain_file(path) && contains(path.filename().native(), ".so");
  };
  return unless(is_right, std::move(advice));
}

Advise unless_is_or_has(std::string name, std::string advice) {
  const auto is_right = [name = std::move(name)](const Path& path) {
    return is_plain_file(path.filename() == name ? path : path / name);
  };
  return unless(is_right, std::move(advice));
}

Advise unless_writable_folder(std::string advice) {
  const auto is_right = [](const Path& path) {
    return type_of(path) == fs::file_type::directory && ::access(path.c_str(), W_OK | X_OK) == 0;
  };
  return unless(is_right, std::move(advice));
}

std::string advice_on_program(const std::string& program) {
  const bool is_bare_name = !contains(program, "/");
  if (is_bare_name ? find_program(program).has_value() : is_executable_file(program)) return "";
  if (is_bare_name && is_executable_file(program))
    return fmt::format("A bare name is looked up on the PATH. For the program in this folder, write ./{}", program);
  if (is_plain_file(program))
    return fmt::format("{} is not executable. Give the program that runs your game.", program);
  if (contains(program, " "))
    return "The engine's command is not run by a shell. Write its words apart, without quotes around the whole.";
  return fmt::format("There is no program {}. Build your engine first, and give its path from this folder.", program);
}

}  // namespace swapgate::harness
