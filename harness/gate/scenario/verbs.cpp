#include "gate/scenario/plugin.hpp"

namespace swapgate::harness {
namespace {

std::vector<VerbForm> own_forms() {
  using enum VerbForm::Argument;
  const std::vector<std::string> handover{"expect", "at",       "cause", "runs", "resumes_at", "wait",
                                          "frames", "truncate", "by",    "file", "same_time"};
  const std::vector<std::string> next_frames{"runs", "resumes_at", "frames"};
  const std::vector<std::string> deliveries{"renaming", "overwriting", "deleting", "holding", "protecting"};
  return {
      {.verb = Verb::load, .name = "load", .argument = generation, .options = handover, .ways = deliveries},
      {.verb = Verb::reload, .name = "reload", .argument = generation, .options = handover, .ways = deliveries},
      {.verb = Verb::restart,
       .name = "restart",
       .argument = generation,
       .options = handover,
       .ways = deliveries,
       .is_optional = true},
      {.verb = Verb::build,
       .name = "build",
       .argument = generation,
       .options = {"expect", "at", "cause", "runs", "wait", "frames", "by"},
       .ways = {"saving", "renaming", "new-folder"},
       .is_optional = true},
      {.verb = Verb::edit, .name = "edit", .argument = generation},
      {.verb = Verb::deliver,
       .name = "deliver",
       .argument = generation,
       .options = {"truncate", "by", "file", "same_time", "frames"},
       .ways = deliveries},
      {.verb = Verb::damage,
       .name = "damage",
       .argument = generation,
       .options = {"by"},
       .ways = {"deleting", "replacing", "manifest"}},
      {.verb = Verb::await, .name = "await", .options = next_frames},
      {.verb = Verb::step,
       .name = "step",
       .argument = number,
       .options = {"expect", "at", "cause", "runs", "resumes_at"}},
      {.verb = Verb::pause, .name = "pause", .is_optional = true},
      {.verb = Verb::resume, .name = "resume", .is_optional = true},
      {.verb = Verb::cancel, .name = "cancel", .is_optional = true},
      {.verb = Verb::collect, .name = "collect", .is_optional = true},
      {.verb = Verb::stop, .name = "stop", .options = {"wait"}},
      {.verb = Verb::reach, .name = "reach", .argument = hold_point},
      {.verb = Verb::open, .name = "open", .argument = hold_point},
      {.verb = Verb::kill,
       .name = "kill",
       .argument = choice,
       .options = next_frames,
       .choices = {"host", "subject", "holder"}},
      {.verb = Verb::lease, .name = "lease", .argument = choice, .choices = {"plain", "forking"}, .is_optional = true},
      {.verb = Verb::notice,
       .name = "notice",
       .argument = choice,
       .options = {"cause", "reason"},
       .choices = {"leak", "resident", "misuse", "waiting", "crash", "halted", "recovered"}},
      {.verb = Verb::debug, .name = "debug"},
  };
}

}  // namespace

std::span<const VerbForm> verb_forms() {
  static const std::vector<VerbForm> forms = [] {
    std::vector<VerbForm> all = own_forms();
    for (const Plugin& plugin : plugins()) all.insert(all.end(), plugin.verbs.begin(), plugin.verbs.end());
    return all;
  }();
  return forms;
}

const VerbForm& form_of(Verb verb) {
  invariant(verb != Verb::of_plugin, "a plug-in's verb is found by its name");
  return row_with(verb_forms(), &VerbForm::verb, verb);
}

const Plugin& plugin_with(std::string_view verb) {
  const auto has_it = [&](const Plugin& each) { return std::ranges::count(each.verbs, verb, &VerbForm::name) > 0; };
  const auto plugin = std::ranges::find_if(plugins(), has_it);
  invariant(plugin != plugins().end(), "some plug-in has this verb");
  return *plugin;
}

}  // namespace swapgate::harness
