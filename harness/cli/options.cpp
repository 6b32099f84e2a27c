#include "cli/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "cli/advice.hpp"
#include "results/output_folder.hpp"
#include "subjects/subject.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* results_heading = "Results";

Option add_subject_option(Command& command, std::string& subject, const std::string& about) {
  const Advise unless_subject = [](const std::string& value) {
    const bool is_other_file = fs::is_regular_file(value) && Path(value).extension() != ".toml";
    return is_other_file ? "--subject takes a subject.toml. For an engine as it is, give --module LIBRARY -- ENGINE."
                         : "";
  };
  return command.text("--subject", "NAME|FILE", subject, about).suggests(subject_terms).advises(unless_subject);
}

std::vector<Term> usual_signals() { return {{"HUP"}, {"USR1"}, {"USR2"}}; }

}  // namespace

std::vector<Term> subject_terms() {
  const Installation installation = Installation::of_this_program();
  std::vector<Term> terms;
  for (const std::string& name : built_in_subjects(installation))
    terms.push_back({name, built_in_subject(installation, name).about});
  return terms;
}

std::string about_reports() {
  return fmt::format("Write the reports to this folder: {}", fmt::join(OutputFolder::report_names(), ", "));
}

void add_output_folder(Command& command, std::string& folder, const std::string& about) {
  command.text("--out", "DIR", folder, about)
      .advises(unless_writable_folder("The results go there. Name a folder that you may write to with --out."));
}

void OutputArguments::add_to(Command& command) {
  command.heading(results_heading);
  add_output_folder(command, out, about_reports());
  command.text("--preset", "NAME", preset, "A label for this configuration, such as asan, for 'report merge'");
}

void BaselineArguments::add_to(Command& command) {
  command.heading(results_heading);
  const Option baseline =
      command.text("--baseline", "FILE", file, "A file of known failures, which then do not fail the run")
          .advises(unless_file_ending_in(".toml",
                                         "A baseline is a TOML file. To make one, give --baseline a new "
                                         "name, and add --update-baseline."));
  command.flag("--update-baseline", updates, "Write what fails now to that file, and accept it").needs(baseline);
}

Option add_engine_options(Command& command, EngineOptions& engine) {
  command.heading("Your engine as it is, with --module");
  std::optional<Option> module;
  for (const EngineOption& row : engine_option_rows()) {
    Option option = command.text(row.name, row.kind, engine.*row.value, row.about);
    option.refuse_empty();
    if (row.value == &EngineOptions::reload_signal) option.suggests(usual_signals);
    if (row.value == &EngineOptions::module || row.value == &EngineOptions::next) {
      option.advises(unless_shared_library(fmt::format(
          "{} takes the built shared library that your engine reloads, such as build/libgame.so.", row.name)));
    }
    if (module) option.needs(*module);
    module = module.value_or(option);
  }
  command.take_engine_command(engine.command);
  return *module;
}

void BatchArguments::add_to(Command& command) {
  const Option module = add_engine_options(command, engine);
  command.heading("A reloader with an adapter, in place of --module");
  add_subject_option(command, subject,
                     "A built-in reloader, as 'swapgate list' shows them, or the subject.toml that describes yours "
                     "(default: host-core, which is Swapgate's own)")
      .excludes(module);
  command.text("--cache", "DIR", cache, "Keep the compiled test modules here (default: ~/.cache/swapgate)")
      .advises(unless_writable_folder("Name a folder that you may write to with --cache."));
  output.add_to(command);
  command.flag("--keep", keep, "Keep the logs of scenarios that pass, and not only of those that fail");
  command.flag("--trace", trace, "Also look for uses of unloaded code and data, as 'swapgate trace' does");
}

void BatchArguments::add_baseline_and_jobs_to(Command& command) {
  baseline.add_to(command);
  command.heading("Other options");
  command.number("-j,--jobs", jobs, {1, 1024},
                 "How many to run at once (default: two for each core; with --module, one from four cores up)");
}

void add_host_or_subject(Command& command, std::string& host, std::string& subject, Option module) {
  command.heading("Where the module plays, without --module");
  const Option own_host =
      command.text("--host", "EXE", host, "Your program that links Swapgate's host core (default: a stock one)")
          .advises(unless_exists("--host takes your built host program, such as build/engine."))
          .excludes(module);
  add_subject_option(command, subject, "Another reloader: the name of a built-in one, or the subject.toml of yours")
      .excludes(own_host)
      .excludes(module);
}

}  // namespace swapgate::harness
