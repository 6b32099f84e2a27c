#pragma once

#include "subjects/output_writer.hpp"
#include "targets/wine/server.hpp"

namespace swapgate::harness {

// Has a Windows program do the writing, so that the locks of Windows bind it.
class WineWriter final : public OutputWriter {
 public:
  // `command` starts output_writer.c. Files wait in `scratch`, which is on the disk that they go to.
  WineWriter(os::Command command, Path scratch) : command_(std::move(command)), scratch_(std::move(scratch)) {}

  [[nodiscard]] Path symbols_of(const Path& module) const override;
  [[nodiscard]] std::string bytes_at(const Path& module, const Artifact& artifact) const override;
  [[nodiscard]] std::string spell(const Path& file) const override { return windows_path(file); }
  void write(const Path& file, std::string_view bytes, Delivery way, std::optional<std::int64_t> modified_ns) override;
  void remove(const Path& file) override { change("delete", file); }

  void protect(const Path& file) override { change("protect", file); }
  void hold(const Path& file) override { change("hold", file); }
  bool hold_symbols_of(const Path& module) override;
  void let_go() override {
    if (process_) ask("let-go", "", "");
  }

 private:
  // Returns the error of Windows.
  std::uint32_t ask(std::string_view verb, std::string_view file, std::string_view other);
  void change(std::string_view verb, const Path& file, std::string_view other = "");
  void start();

  os::Command command_;
  Path scratch_;
  std::optional<os::Child> process_;
  os::OwnedHandle requests_;
  os::OwnedHandle answers_;
};

}  // namespace swapgate::harness
