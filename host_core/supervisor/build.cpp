#include "build.hpp"

#include <array>
#include <cstdlib>
#include <thread>

namespace swapgate {
namespace {

std::vector<std::string> configure_command(const BuildOptions& options) {
  std::vector<std::string> command{"cmake", "-S", os::text_of(options.source), "-B", os::text_of(options.tree)};
  if (!options.preset.empty()) command.push_back("--preset=" + options.preset);
  if (!options.configuration.empty()) command.push_back("-DCMAKE_BUILD_TYPE=" + options.configuration);
  command.insert(command.end(), options.configure_arguments.begin(), options.configure_arguments.end());
  return command;
}

// CMake's own choice is Make, which adds 0.15 s to each build. A -G among the arguments overrides the variable.
bool may_choose_ninja(const BuildOptions& options) {
  const bool is_configured = os::exists(options.tree / "CMakeCache.txt").value_or(true);
  if (is_configured || !options.preset.empty() || std::getenv("CMAKE_GENERATOR") != nullptr) return false;
  auto search = os::Child::spawn({.arguments = {"sh", "-c", "command -v ninja >/dev/null"}});
  return search && search->wait().succeeded();
}

std::vector<std::string> compile_command(const BuildOptions& options) {
  std::vector<std::string> command{"cmake", "--build", os::text_of(options.tree), "--target", options.target};
  if (!options.host_target.empty()) command.push_back(options.host_target);
  if (!options.configuration.empty()) command.insert(command.end(), {"--config", options.configuration});
  // Make runs one job unless it is told otherwise, and Ninja chooses well by itself.
  if (os::exists(options.tree / "Makefile").value_or(false) && std::getenv("CMAKE_BUILD_PARALLEL_LEVEL") == nullptr)
    command.insert(command.end(), {"--parallel", std::to_string(std::max(std::thread::hardware_concurrency(), 1U))});
  return command;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): on Windows it converts literal names to paths, which cannot fail.
Build::~Build() {
  command_.reset();
  if (stage_ == Stage::compiling && survey_sources(options_).changed_since(sources_))
    backdate_objects(options_, sources_.time_ns);
}

std::optional<Attempt<os::Path>> Build::advance(std::vector<Event>& events) {
  if (options_.target.empty() && options_.command.empty()) return options_.artifact;
  if (stage_ != Stage::locking) return poll_command();
  if (auto begun = try_to_begin(events); !begun) return refuse(Step::build, begun.error());
  return std::nullopt;
}

Result<> Build::try_to_begin(std::vector<Event>& events) {
  auto lock = os::make_folders(options_.tree).and_then([&] {
    return os::try_inheritable_lock(options_.tree / "swapgate-build.lock");
  });
  if (!lock) return pass_on(lock);
  if (!*lock) {
    if (!std::exchange(told_of_waiting_, true)) {
      events.emplace_back(Notice{Topic::waiting, 0, concat("another build is using ", os::text_of(options_.tree))});
    }
    return {};
  }
  lock_ = std::move(*lock);
  deadline_ = std::chrono::steady_clock::now() + options_.deadline;
  if (options_.target.empty()) return run(Stage::compiling);
  return cmake_tree::place_query(options_.tree).and_then([&] {
    return run(options_.preset.empty() ? first_working_stage() : Stage::reading_preset);
  });
}

Build::Stage Build::first_working_stage() const {
  return cmake_tree::find_artifact(options_, options_.target) ? Stage::compiling : Stage::configuring;
}

// Only a configure step applies a preset's environment by itself.
os::Command Build::command_for(Stage stage) const {
  if (options_.target.empty()) return {.arguments = options_.command, .folder = options_.source};
  if (stage == Stage::compiling) return {.arguments = compile_command(options_), .environment = environment_};
  os::Command command{.arguments = configure_command(options_)};
  if (stage == Stage::reading_preset) command.arguments.emplace_back("-N");
  if (may_choose_ninja(options_)) command.environment = {"CMAKE_GENERATOR=Ninja"};
  return command;
}

Result<> Build::run(Stage stage) {
  stage_ = stage;
  if (stage == Stage::compiling) sources_ = survey_sources(options_);
  auto output = os::stream_channel();
  if (!output) return pass_on(output);
  os::Command planned = command_for(stage);
  planned.output = output->theirs.get();
  auto command = os::Child::spawn_tree(planned, lock_.get());
  if (!command) return pass_on(command);
  command_.emplace(std::move(*command));
  output_ = std::move(output->ours);
  return {};
}

// True if there may be more right away.
bool Build::read_output() {
  if (!output_) return false;
  std::array<char, 65536> chunk;
  const auto size = os::receive(output_.get(), chunk, os::Blocking::no);
  if (size && !*size) return false;
  const std::size_t count = size ? size->value_or(0) : 0;
  log_.append({chunk.data(), count});
  if (stage_ == Stage::reading_preset) preset_preview_.append(chunk.data(), count);
  if (count == 0) output_ = {};
  return count > 0;
}

std::optional<Attempt<os::Path>> Build::poll_command() {
  const auto exit = command_ ? command_->poll() : std::nullopt;
  if (read_output() && exit) return std::nullopt;  // The rest of the output comes first.
  if (!exit) {
    if (std::chrono::steady_clock::now() < deadline_) return std::nullopt;
    return refuse(Step::build, Failure::build_failed, "the build did not end within ", options_.deadline.count(),
                  " ms\n", log_.text());
  }
  if (stage_ == Stage::compiling && sources_changed()) {
    return tl::unexpected(
        Outcome{Verdict::superseded, Step::build, "a source file changed during the build", Failure::called_off});
  }
  if (!exit->succeeded()) {
    return refuse(Step::build, Failure::build_failed,
                  stage_ == Stage::compiling ? "the build" : "cmake's configure step", " failed with ",
                  exit->describe(), "\n", log_.text());
  }
  if (stage_ == Stage::compiling) return conclude();
  log_ = {};
  environment_ = cmake_tree::environment_in_preview(preset_preview_);
  const Stage next = stage_ == Stage::reading_preset ? first_working_stage() : Stage::compiling;
  if (auto begun = run(next); !begun) return refuse(Step::build, begun.error());
  return std::nullopt;
}

Attempt<os::Path> Build::conclude() const {
  auto artifact = options_.target.empty() ? options_.artifact : cmake_tree::find_artifact(options_, options_.target);
  if (!artifact) return refuse(Step::build, artifact.error());
  if (!os::exists(*artifact).value_or(true)) {
    return refuse(Step::build, Failure::build_failed, "the build succeeded but made no ", os::text_of(*artifact));
  }
  return std::move(*artifact);
}

void Build::watch_in(os::WaitSet& waits) const {
  if (command_) waits.add(command_->handle());
  if (output_) waits.add(output_.get());
}

}  // namespace swapgate
