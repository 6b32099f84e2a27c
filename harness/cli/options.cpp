#include "cli/options.hpp"

#include <fmt/format.h>

#include "results/output_folder.hpp"

namespace swapgate::harness {

std::string about_output_folder() { return fmt::format("Gets {}", fmt::join(OutputFolder::report_names(), ", ")); }

void OutputArguments::add_to(Command& command) {
  command.text("--out", "DIR", out, about_output_folder());
  command.text("--preset", "NAME", preset, "What merged results call this configuration");
}

void BaselineArguments::add_to(Command& command) {
  const Option baseline = command.text("--baseline", "FILE", file, "Known findings, which do not block");
  command.flag("--update-baseline", updates, "Record what fails now in the baseline").needs(baseline);
}

void Selection::add_to(Command& command) {
  command.list("--filter", "GLOB", filters, "Only ids that match");
  command.text("--shard", "K/N", shard, "Only the Kth of N parts");
  command.text("--scenarios", "DIR", scenarios, "A folder of FAMILY/NAME.toml in place of the catalogue");
}

Option add_engine_options(Command& command, EngineOptions& engine) {
  std::optional<Option> module;
  for (const EngineOption& row : engine_option_rows()) {
    Option option = command.text(row.name, row.kind, engine.*row.value, row.about);
    option.refuse_empty();
    if (module) option.needs(*module);
    module = module.value_or(option);
  }
  command.engine_command(engine.command);
  return *module;
}

void BatchArguments::add_to(Command& command) {
  const Option module = add_engine_options(command, engine);
  command.text("--subject", "NAME|FILE", subject, "The reloader to judge (default: host-core)").excludes(module);
  output.add_to(command);
  command.text("--cache", "DIR", cache, "Keeps compiled modules (default: $XDG_CACHE_HOME/swapgate)");
  command.flag("--keep", keep, "Keep the folders of passes too");
  command.flag("--trace", trace, "Put the subject under the monitor of `trace`");
}

void BatchArguments::add_baseline_and_jobs_to(Command& command) {
  baseline.add_to(command);
  command.number("-j,--jobs", jobs, {1, 1024}, "How many to run at once (default: one per core)");
}

void add_host_or_subject(Command& command, std::string& host, std::string& subject, Option module) {
  const Option own_host = command.text("--host", "EXE", host, "Your own host, built on the host core").excludes(module);
  command.text("--subject", "NAME|FILE", subject, "Your own reloader, for modules of its ABI")
      .excludes(own_host)
      .excludes(module);
}

}  // namespace swapgate::harness
