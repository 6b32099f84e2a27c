// What the things that Swapgate can use are called on each Linux distribution.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness {

enum class Software : std::uint8_t {
  c_compiler,
  cpp_compiler,
  gcc_address_sanitizer,
  gcc_undefined_sanitizer,
  gcc_thread_sanitizer,
  clang_sanitizers,
  binutils,
  gold,
  lld,
  mold,
  rustc,
  cmake,
  ninja,
  flock,
  gdb,
  git,
  sdl2,
  llvm,
  wabt,
  wasm_compiler,
  node,
  wine,
  mingw,
};

class Distribution {
 public:
  // From the text of an os-release file. One that is derived from another counts as that one.
  explicit Distribution(std::string_view os_release);
  static Distribution of_this_machine();

  // "Debian GNU/Linux 12 (bookworm)"
  [[nodiscard]] const std::string& name() const { return name_; }
  // Some packages belong to one version of Clang. The default is 19.
  void set_clang_version(int major) { clang_version_ = major; }

  // Empty if the distribution is not known, or has no package for it.
  [[nodiscard]] std::vector<std::string> packages_of(Software software) const;
  // It asks the package manager of this machine.
  [[nodiscard]] bool is_installed(const std::string& package) const;
  // "apt-get install lld mold"
  [[nodiscard]] std::string install_command(const std::vector<std::string>& packages) const;
  // Such a command, and "install ..." in plain words for what has no known package.
  [[nodiscard]] std::string how_to_install(const std::vector<Software>& wanted) const;

 private:
  enum class Family : std::uint8_t { debian, fedora, arch, unknown };

  Family family_ = Family::unknown;
  std::string name_;
  bool has_gold_in_binutils_ = false;
  int clang_version_ = 19;
};

// The same, for this machine.
std::string how_to_install(const std::vector<Software>& wanted);

}  // namespace swapgate::harness
