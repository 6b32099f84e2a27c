#include "system/packages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "support/os/process.hpp"
#include "system/rows.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

struct PackageNames {
  Software software;
  std::string_view in_words;
  std::string_view debian;  // And Ubuntu.
  std::string_view fedora;
  std::string_view arch;
};

// On Debian and Arch, GCC's own package brings the runtimes of its sanitizers.
constexpr auto package_names = std::to_array<PackageNames>({
    {Software::c_compiler, "GCC and the C library's headers", "gcc libc6-dev", "gcc glibc-devel", "gcc"},
    {Software::cpp_compiler, "GCC's C++ compiler", "g++", "gcc-c++", "gcc"},
    {Software::gcc_address_sanitizer, "GCC's libasan", "gcc", "libasan", "gcc"},
    {Software::gcc_undefined_sanitizer, "GCC's libubsan", "gcc", "libubsan", "gcc"},
    {Software::gcc_thread_sanitizer, "GCC's libtsan", "gcc", "libtsan", "gcc"},
    {Software::clang_sanitizers, "Clang's compiler-rt", "libclang-rt-{clang}-dev", "compiler-rt", "compiler-rt"},
    {Software::binutils, "GNU binutils", "binutils", "binutils", "binutils"},
    {Software::gold, "the linker gold", "binutils-gold", "binutils-gold", "binutils"},
    {Software::lld, "the linker lld", "lld", "lld", "lld"},
    {Software::mold, "the linker mold", "mold", "mold", "mold"},
    {Software::rustc, "Rust", "rustc", "rust", "rust"},
    {Software::cmake, "CMake 3.25 or later", "cmake", "cmake", "cmake"},
    {Software::ninja, "Ninja", "ninja-build", "ninja-build", "ninja"},
    {Software::flock, "util-linux", "util-linux", "util-linux-core", "util-linux"},
    {Software::expected, "the header tl/expected.hpp", "libexpected-dev", "expected-devel", "tl-expected"},
    {Software::gdb, "gdb", "gdb", "gdb", "gdb"},
    {Software::git, "git", "git", "git-core", "git"},
    {Software::sdl2, "SDL2 with its headers", "libsdl2-dev", "SDL2-devel", "sdl2-compat"},
    {Software::llvm, "LLVM 19 with its headers", "llvm-19-dev", "llvm19-devel", "llvm19"},
    {Software::wabt, "wabt with its library and headers", "wabt", "", "wabt"},
    {Software::wasm_compiler, "Clang and lld with wasi-libc and the builtins for wasm32, as in the WASI SDK",
     "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32", "", "clang lld wasi-libc wasi-compiler-rt"},
    {Software::node, "Node 18 or later", "nodejs", "nodejs", "nodejs"},
    {Software::wine, "64-bit Wine", "wine64 wine", "wine", "wine"},
    {Software::mingw, "MinGW-w64's C++ compiler", "g++-mingw-w64-x86-64-posix",
     "mingw64-gcc-c++ mingw64-winpthreads-static", "mingw-w64-gcc"},
});

const PackageNames& names_of(Software software) { return row_with(package_names, &PackageNames::software, software); }

// Without its quotes.
std::string os_release_value(std::string_view os_release, std::string_view key) {
  for (const std::string& line : split(os_release, "\r\n")) {
    std::string_view value = line;
    if (take_word(value, '=') != key) continue;
    const bool is_quoted = value.size() >= 2 && (value.starts_with('"') || value.starts_with('\''));
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
  }
  return "";
}

}  // namespace

Distribution::Distribution(std::string_view os_release) : name_(os_release_value(os_release, "PRETTY_NAME")) {
  if (name_.empty()) name_ = "Linux";
  const auto says_one_of = [&](std::initializer_list<const char*> keys, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(keys, [&](const char* key) {
      const std::vector<std::string> said = split(os_release_value(os_release, key));
      return std::ranges::find_first_of(said, words) != said.end();
    });
  };
  if (says_one_of({"ID", "ID_LIKE"}, {"debian", "ubuntu"})) family_ = Family::debian;
  if (says_one_of({"ID", "ID_LIKE"}, {"fedora"})) family_ = Family::fedora;
  if (says_one_of({"ID", "ID_LIKE"}, {"arch"})) family_ = Family::arch;
  has_gold_in_binutils_ = says_one_of({"VERSION_CODENAME", "UBUNTU_CODENAME", "DEBIAN_CODENAME"},
                                      {"bookworm", "jammy", "noble", "oracular"});
}

Distribution Distribution::of_this_machine() {
  constexpr std::size_t limit_bytes = 65536;
  const auto usual = os::read_file("/etc/os-release", limit_bytes);
  return Distribution(usual ? *usual : os::read_file("/usr/lib/os-release", limit_bytes).value_or(""));
}

std::vector<std::string> Distribution::packages_of(Software software) const {
  const PackageNames& names =
      names_of(software == Software::gold && has_gold_in_binutils_ ? Software::binutils : software);
  switch (family_) {
    case Family::debian: return split(replace_all(std::string(names.debian), "{clang}", concat(clang_version_)));
    case Family::fedora: return split(names.fedora);
    case Family::arch: return split(names.arch);
    case Family::unknown: break;
  }
  return {};
}

bool Distribution::is_installed(const std::string& package) const {
  std::string question = R"(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" | grep -qx installed)";
  if (family_ == Family::fedora) question = R"(rpm --query --whatprovides "$1")";
  if (family_ == Family::arch) question = R"(pacman --deptest "$1")";
  const std::string script = "exec >/dev/null 2>&1; PATH=$PATH:/usr/bin:/bin; " + question;
  return must(os::Child::spawn({.arguments = {"/bin/sh", "-c", script, "sh", package}})).wait().succeeded();
}

std::string Distribution::install_command(const std::vector<std::string>& packages) const {
  std::string_view command = "apt-get install";
  if (family_ == Family::fedora) command = "dnf install";
  if (family_ == Family::arch) command = "pacman -S";
  return fmt::format("{} {}", command, fmt::join(packages, " "));
}

std::string Distribution::how_to_install(const std::vector<Software>& wanted) const {
  std::vector<std::string> packages;
  std::vector<std::string> steps;
  for (const Software software : wanted) {
    const std::vector<std::string> own = packages_of(software);
    packages.insert(packages.end(), own.begin(), own.end());
    if (own.empty()) steps.push_back(concat("install ", names_of(software).in_words));
  }
  if (!packages.empty()) steps.insert(steps.begin(), install_command(packages));
  return fmt::format("{}", fmt::join(steps, ", and "));
}

std::string how_to_install(const std::vector<Software>& wanted) {
  return Distribution::of_this_machine().how_to_install(wanted);
}

}  // namespace swapgate::harness
