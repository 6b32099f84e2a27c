#include "targets/wine/server.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/stranger.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view ready_mark = "ready ";
constexpr auto registry_files = std::to_array({"system.reg", "user.reg", "userdef.reg"});

// `folder` holds the prefix.
// Without the overrides Wine would offer downloads, edit the user's menus, drive devices and debug each crash.
std::vector<std::string> wine_environment(const Wine& wine, const Path& folder) {
  return {"WINEPREFIX=" + (folder / "prefix").native(),
          "WINELOADER=" + wine.loader.native(),
          "WINESERVER=" + wine.server.native(),
          "WINEARCH=win64",
          "WINEDEBUG=fixme-all",
          "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe,winedevice.exe=",
          "LC_ALL=C.UTF-8"};
}

void run_wine_program(const Wine& wine, const Path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), wine.launcher.begin(), wine.launcher.end());
  const os::OwnedHandle log = must(os::open_for_append(folder / "log"));
  std::vector<std::string> environment = wine_environment(wine, folder);
  environment.insert(environment.end(), {"HOME=" + folder.native(), "DISPLAY=", "WAYLAND_DISPLAY="});
  os::Child child = must(
      os::Child::spawn({.arguments = arguments, .environment = environment, .folder = folder, .output = log.get()}));
  const bool has_ended = wait_for_end(child.id(), 10min);
  if (!has_ended || !child.wait().succeeded())
    throw ToolError("'{}' failed:\n{}", quote(arguments), read_bytes(folder / "log").substr(0, 2000));
}

// A server that was killed leaves its socket in a folder named after the prefix's inode. Debian's makes a folder
// around that one, and writes its name into the prefix.
void remove_socket_of(const Path& prefix) {
  const std::string around = fs::exists(prefix / "wineserver") ? read_bytes(prefix / "wineserver") : "";
  if (around.starts_with("wine-") && !contains(around, "/")) {
    [[maybe_unused]] const auto removed = os::remove_tree(Path("/tmp") / around);
  }
  struct stat status{};
  if (::stat(prefix.c_str(), &status) != 0) return;
  const std::string name = fmt::format("server-{:x}-{:x}", status.st_dev, status.st_ino);
  for (const Path folder : {concat("/run/user/", ::getuid(), "/wine"), concat("/tmp/.wine-", ::getuid())}) {
    [[maybe_unused]] const auto removed = os::remove_tree(folder / name);
  }
}

// The model keeps no link, so that whoever copies or removes the cache cannot be led out of it.
void make_model(const Wine& wine, const Path& model, const Path& scratch) {
  if (fs::exists(model / "is-whole")) return;
  must(os::remove_tree(model / "prefix"));
  must(os::make_folders(model / "prefix"));
  fs::create_directory_symlink(model / "prefix", scratch / "prefix");
  run_wine_program(wine, scratch, {wine.loader, "wineboot", "--init"});
  run_wine_program(wine, scratch, {wine.server, "--wait"});
  remove_socket_of(model / "prefix");
  fs::remove(scratch / "prefix");
  must(os::remove_tree(model / "prefix/dosdevices"));
  for (const Path& file : files_under(model / "prefix")) {
    if (fs::is_symlink(file)) fs::remove(file);
  }
  write_bytes(model / "is-whole", wine.version);
}

// With TEMP and TMP gone from the registry, each process takes them from its environment.
std::string without_temporary_folders(const std::string& registry) {
  return replace_all(replace_all(registry, "\n\"TEMP\"=", "\n\"UNUSED_TEMP\"="), "\n\"TMP\"=", "\n\"UNUSED_TMP\"=");
}

// All but the large system folder is a copy.
void make_prefix(const Path& model, const Path& prefix) {
  must(os::make_folders(prefix / "dosdevices"));
  must(os::make_folders(prefix / "drive_c"));
  fs::create_directory_symlink("../drive_c", prefix / "dosdevices/c:");
  fs::create_directory_symlink("/", prefix / "dosdevices/z:");
  for (const std::string& name : must(os::list_folder(model / "drive_c"))) {
    if (name == "windows") {
      fs::create_directory_symlink(model / "drive_c" / name, prefix / "drive_c" / name);
    } else {
      fs::copy(model / "drive_c" / name, prefix / "drive_c" / name, fs::copy_options::recursive);
    }
  }
  for (const char* name : registry_files)
    write_bytes(prefix / name, without_temporary_folders(read_bytes(model / name)));
  // Windows are made, and shown nowhere.
  write_bytes(prefix / "user.reg",
              read_bytes(prefix / "user.reg") + "\n[Software\\\\Wine\\\\Drivers]\n\"Graphics\"=\"null\"\n");
  write_bytes(prefix / ".update-timestamp", "disable\n");
}

// Empty if it fails.
std::string first_line_of(const std::vector<std::string>& command) {
  try {
    const Finished finished = run_to_end({.arguments = command});
    return finished.exit.succeeded() ? finished.output.substr(0, finished.output.find('\n')) : "";
  } catch (const ToolError&) {
    return "";
  }
}

// Debian's wrappers on the PATH would ask for the 32-bit Wine.
Path wine_program(const char* variable, const Path& debians, const char* usual) {
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen != '\0') return fs::absolute(chosen);
  if (fs::exists(debians)) return debians;
  for (const std::string& folder : split(std::getenv("PATH") != nullptr ? std::getenv("PATH") : "", ":")) {
    if (::access((Path(folder) / usual).c_str(), X_OK) == 0) return fs::absolute(Path(folder) / usual);
  }
  return debians;
}

}  // namespace

std::optional<Wine> Wine::find() {
  Wine wine{.loader = wine_program("WINELOADER", "/usr/lib/wine/wine64", "wine"),
            .server = wine_program("WINESERVER", "/usr/lib/wine/wineserver64", "wineserver")};
  // Debian's Wine looks for its server under TMPDIR, which differs between scenarios, and Wine 10 crashes if it is set.
  wine.launcher = {"env", "--unset=TMPDIR"};
  if (!first_line_of({"setarch", "--addr-no-randomize", "echo", "yes"}).empty())
    wine.launcher.insert(wine.launcher.end(), {"setarch", "--addr-no-randomize"});
  wine.version = first_line_of({wine.loader, "--version"});
  return wine.version.empty() || first_line_of({wine.server, "--version"}).empty() ? std::nullopt : std::optional(wine);
}

WineServer::WineServer(Wine wine, const Path& cache, const Path& opener) : wine_(std::move(wine)) {
  const Path model = cache / "wine" / digest_of(concat(wine_.version, wine_.loader.native(), ::getuid()));
  os::Ends ends = must(os::stream_channel());
  if (!fork_a_stranger([&] { keep(model, opener, ends.theirs.get()); }))
    throw ToolError("cannot start the process that keeps Wine's server");
  ends.theirs = {};
  lifeline_ = std::move(ends.ours);
  std::array<char, 4096> bytes{};
  const std::string_view report(bytes.data(), must(os::receive(lifeline_.get(), bytes, os::Blocking::yes)).value_or(0));
  if (!report.starts_with(ready_mark)) throw ToolError("Wine did not start: {}", report);
  keeper_ = parse_number<int>(report.substr(ready_mark.size())).value_or(0);
}

// The keeper's end of the lifeline closes when it has finished.
WineServer::~WineServer() {
  std::array<char, 1> byte{};
  if (!os::send(lifeline_.get(), ".", os::Blocking::yes)) return;
  [[maybe_unused]] const auto ended = os::receive(lifeline_.get(), byte, os::Blocking::yes);
}

void WineServer::keep(const Path& model, const Path& opener, os::Handle lifeline) const {
  ::setsid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const auto kept = static_cast<unsigned>(os::descriptor_of(lifeline));
  ::close_range(3, kept - 1, 0);
  ::close_range(kept + 1, ~0U, 0);
  const Path& folder = folder_.path();
  std::string report = concat(ready_mark, ::getpid());
  try {
    must(os::make_folders(model));
    const os::ProcessLock lock = must(os::ProcessLock::acquire(model / "lock"));
    make_model(wine_, model, folder);
    make_prefix(model / "prefix", folder / "prefix");
    run_wine_program(wine_, folder, {wine_.server, "--persistent"});
    run_wine_program(wine_, folder, {wine_.loader, opener});
  } catch (const std::exception& error) {
    report = error.what();
  }
  std::array<char, 1> byte{};
  if (os::send(lifeline, report, os::Blocking::yes) && report.starts_with(ready_mark)) {
    [[maybe_unused]] const auto ended = os::receive(lifeline, byte, os::Blocking::yes);
  }
  os::end_descendants();
  remove_socket_of(folder / "prefix");
  ::_exit(os::remove_tree(folder) ? 0 : 1);
}

os::Command WineServer::command_for(os::Command command) const {
  require_working("");
  if (lower_case(command.arguments.front()).ends_with(".exe"))
    command.arguments.insert(command.arguments.begin(), wine_.loader);
  command.arguments.insert(command.arguments.begin(), wine_.launcher.begin(), wine_.launcher.end());
  std::vector<std::string> environment = wine_environment(wine_, folder_.path());
  for (const std::string& variable : command.environment) {
    if (variable.starts_with("TMPDIR=")) {
      const std::string temporary = windows_path(variable.substr(variable.find('=') + 1));
      environment.insert(environment.end(), {"WINETEMP=" + temporary, "WINETMP=" + temporary});
    } else {
      environment.push_back(variable);
    }
  }
  command.environment = std::move(environment);
  return command;
}

// Without a server, the next process would start another, which would pass for the subject's.
void WineServer::require_working(std::string_view output) const {
  if (contains(output, "failed to map the shared user data"))
    throw ToolError("Wine could not start a process, which happens by chance where 'setarch -R' is forbidden");
  const auto is_server = [](int process) { return read_proc(process, "comm").starts_with("wineserver"); };
  if (std::ranges::any_of(descendants_of(keeper_), is_server)) return;
  const std::string log = read_bytes(folder_.path() / "log");
  throw ToolError("Swapgate's Wine server has ended\n{}",
                  log.substr(log.size() - std::min<std::size_t>(log.size(), 500)));
}

std::string windows_path(const Path& path) { return "Z:" + replace_all(path.native(), "/", "\\"); }

bool is_windows_process(int process) {
  const std::string command = read_proc(process, "cmdline");
  return lower_case(command.substr(0, command.find('\0'))).ends_with(".exe");
}

bool is_wines_own(int process) {
  return lower_case(read_proc(process, "cmdline")).starts_with(R"(c:\windows\system32\conhost.exe)");
}

}  // namespace swapgate::harness
