#include "build.hpp"

#include <array>

namespace swapgate {
namespace {

std::vector<std::string> configure_command(const BuildOptions& options) {
  std::vector<std::string> command{"cmake", "-S", os::text_of(options.source), "-B", os::text_of(options.tree)};
  if (!options.preset.empty()) command.push_back("--preset=" + options.preset);
  command.insert(command.end(), options.configure_arguments.begin(), options.configure_arguments.end());
  return command;
}

std::vector<std::string> compile_command(const BuildOptions& options) {
  std::vector<std::string> command{"cmake", "--build", os::text_of(options.tree), "--target", options.target};
  if (!options.host_target.empty()) command.push_back(options.host_target);
  if (!options.configuration.empty()) command.insert(command.end(), {"--config", options.configuration});
  return command;
}

}  // namespace

Build::~Build() {
  command_.reset();
  if (stage_ == Stage::compiling && sources_changed()) cmake_tree::backdate_objects(options_.tree, start_ns_);
}

std::optional<Attempt<os::Path>> Build::advance(std::vector<Event>& events) {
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
  return cmake_tree::place_query(options_.tree).and_then([&] {
    return run(cmake_tree::find_artifact(options_, options_.target) ? Stage::compiling : Stage::configuring);
  });
}

Result<> Build::run(Stage stage) {
  stage_ = stage;
  if (stage == Stage::compiling) {
    start_ns_ = os::file_clock_ns();
    sources_ = survey_sources(options_).files;
  }
  auto output = os::stream_channel();
  if (!output) return pass_on(output);
  auto command = os::Child::spawn_tree(
      {.arguments = stage == Stage::compiling ? compile_command(options_) : configure_command(options_),
       .output = output->theirs.get()},
      lock_.get());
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
  if (auto begun = run(Stage::compiling); !begun) return refuse(Step::build, begun.error());
  return std::nullopt;
}

Attempt<os::Path> Build::conclude() const {
  auto artifact = cmake_tree::find_artifact(options_, options_.target);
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
