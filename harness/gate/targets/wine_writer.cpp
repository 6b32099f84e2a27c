#include "gate/targets/wine_writer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "subjects/delivery.hpp"
#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/wine/pe_editor.hpp"

namespace swapgate::harness {

Path WineWriter::symbols_of(const Path& module) const { return Path(module).replace_extension(".pdb"); }

// Microsoft's linker records the PDB's whole path. Where that does not fit, the name must do.
std::string WineWriter::bytes_at(const Path& module, const Artifact& artifact) const {
  std::string bytes = artifact.bytes;
  const auto reference = artifact.symbol_bytes.empty() ? std::nullopt : pdb_reference_in(bytes);
  const Path symbols = symbols_of(module);
  if (reference && !set_pdb_reference(bytes, {.guid = reference->guid, .path = windows_path(symbols)}))
    set_pdb_reference(bytes, {.guid = reference->guid, .path = symbols.filename()});
  return bytes;
}

// A copy gets the time of its original.
void WineWriter::write(const Path& file, std::string_view bytes, Delivery way,
                       std::optional<std::int64_t> modified_ns) {
  const Path waiting = scratch_ / "next-output";
  OutputWriter::write(waiting, bytes, Delivery::overwrite, modified_ns);
  change(way == Delivery::overwrite ? "overwrite" : "rename", file, windows_path(waiting));
  fs::remove(waiting);
}

// A debugger tries the path that the DLL records, and then that name beside the DLL.
bool WineWriter::hold_symbols_of(const Path& module) {
  const auto reference = pdb_reference_in(os::read_file(module, SIZE_MAX).value_or(""));
  if (!reference) return false;
  std::string guid;
  for (const char byte : reference->guid) guid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  const std::string& recorded = reference->path;
  const std::string name = recorded.substr(recorded.find_last_of("\\/") + 1);
  return (name != recorded && ask("hold-symbols", recorded, guid) == 0) ||
         ask("hold-symbols", windows_path(module.parent_path() / name), guid) == 0;
}

void WineWriter::change(std::string_view verb, const Path& file, std::string_view other) {
  constexpr std::array<std::uint32_t, 3> errors_of_a_lock{5, 32, 1224};  // Denied, in use, mapped.
  const std::uint32_t error = ask(verb, windows_path(file), other);
  if (std::ranges::count(errors_of_a_lock, error) > 0) throw OutputLocked(file);
  if (error != 0) throw ToolError("Wine could not {} {}: error {} of Windows", verb, file.native(), error);
}

// Wine cannot write to a socket on a standard handle.
void WineWriter::start() {
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) must<void>(os::failure("create", "a pipe"));
  answers_ = os::own(pipe[0]);
  const os::OwnedHandle their_answers = os::own(pipe[1]);
  os::Ends requests = must(os::stream_channel());
  const os::OwnedHandle log = must(os::open_for_append(scratch_ / "writer.log"));
  command_.input = requests.theirs.get();
  command_.output = their_answers.get();
  command_.errors = log.get();
  process_.emplace(must(os::Child::spawn(command_)));
  requests_ = std::move(requests.ours);
}

std::uint32_t WineWriter::ask(std::string_view verb, std::string_view file, std::string_view other) {
  if (!process_) start();
  std::string request;
  for (const std::string_view text : {verb, file, other}) request.append(text).push_back('\0');
  std::uint32_t error = 0;
  const bool is_answered = os::send(requests_.get(), request, os::Blocking::yes) &&
                           os::WaitSet{answers_.get()}.wait(std::chrono::minutes(2)) &&
                           ::read(os::descriptor_of(answers_), &error, sizeof error) == sizeof error;
  if (!is_answered)
    throw ToolError("Swapgate's own program under Wine does not answer\n{}", read_bytes(scratch_ / "writer.log"));
  return error;
}

}  // namespace swapgate::harness
