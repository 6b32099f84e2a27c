#include <cctype>

#include "gate/scenario/generation_reader.hpp"
#include "gate/scenario/matrix.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t action_limit = 100'000;  // In one file, over all cells.
constexpr std::size_t generation_limit = 1000;
constexpr std::int64_t frame_limit = 100'000;

class ActionReader {
 public:
  ActionReader(Scenario& scenario, std::size_t& actions_in_file) : scenario_(scenario), count_(actions_in_file) {
    for (const GenerationPlan& generation : scenario.generations) {
      generations_.push_back(generation.name);
      if (generation.hold_point) hold_points_.push_back(generation.hold_point->name);
    }
  }

  void read_list(const Node& list) {
    if (list.as_list().empty()) list.reject("'steps' is empty");
    for (const Node& item : list.children) {
      if (item.kind == Node::Kind::table && item.find("repeat") != nullptr) {
        read_repeat(item);
      } else {
        add(item, read_action(item));
      }
    }
  }

 private:
  void add(const Node& where, Action action) {
    if (++count_ > action_limit) where.reject(fmt::format("a file may expand to {} steps", action_limit));
    scenario_.actions.push_back(std::move(action));
  }

  void read_repeat(const Node& node) {
    node.allow_keys({"repeat", "steps"});
    const std::size_t start = scenario_.actions.size();
    read_list(node.require("steps"));
    const std::size_t end = scenario_.actions.size();
    for (auto left = node.require("repeat").as_number(1, action_limit) - 1; left > 0; --left) {
      for (std::size_t index = start; index < end; ++index) add(node, scenario_.actions[index]);
    }
  }

  Action read_action(const Node& node) {
    const Node& command = node.kind == Node::Kind::table ? node.require("do") : node;
    const std::vector<std::string> words = split(command.as_text());
    const auto word = [&](std::size_t index, std::string key) {
      return Node{Node::Kind::text, std::move(key), command.location, index < words.size() ? words[index] : "", {}};
    };
    const VerbForm& form = row_named(verb_forms(), word(0, "a step").as_choice(names_in(verb_forms())));
    const std::size_t arguments = form.argument == VerbForm::Argument::none ? 0 : 1;
    if (words.size() != 1 + arguments) {
      command.reject(fmt::format("'{}' takes {} word after it", form.name, arguments == 0 ? "no" : "one"));
    }
    Action action{.verb = form.verb, .argument = read_argument(form, word(1, std::string(form.name)))};
    if (form.verb == Verb::of_plugin) action.plugin_verb = form.name;
    if (node.kind == Node::Kind::table) read_options(node, form, action);
    check_generation(command, action);
    if (action.needs_windows() && scenario_.targets != std::vector<std::string>{"windows"})
      command.reject("this step needs targets = [\"windows\"]");
    if (action.by == "holding" && (action.verb != Verb::reload || !action.wait || !action.truncate.empty()))
      command.reject("only a 'reload' of a whole file that waits for its answer can be by 'holding'");
    return action;
  }

  [[nodiscard]] std::string read_argument(const VerbForm& form, const Node& word) const {
    switch (form.argument) {
      case VerbForm::Argument::none: break;
      case VerbForm::Argument::generation: return word.as_choice(generations_);
      case VerbForm::Argument::number: return std::to_string(word.as_number(1, frame_limit));
      case VerbForm::Argument::hold_point: return word.as_choice(hold_points_);
      case VerbForm::Argument::custom: return form.read_argument(word);
      case VerbForm::Argument::choice: return word.as_choice(form.choices);
    }
    return {};
  }

  void check_generation(const Node& where, const Action& action) const {
    if (action.form().argument != VerbForm::Argument::generation) return;
    const GenerationPlan& generation = scenario_.generation(action.argument);
    const bool is_built = action.verb == Verb::build || action.verb == Verb::edit;
    if (!is_built && !generation.build_fault.empty()) where.reject("a generation with a build fault needs 'build'");
    if (is_built && (!generation.traits.empty() || generation.needs_cpp())) {
      where.reject("a subject's own build makes only plain C generations, with no traits");
    }
  }

  void read_options(const Node& node, const VerbForm& form, Action& action) const {
    std::vector<std::string> keys = form.options;
    keys.insert(keys.end(), {"do", "second"});
    node.allow_keys(keys);
    action.expect = read_expectation(node);
    if (const Node* wait = node.find("wait")) action.wait = wait->as_flag();
    if (const Node* frames = node.find("frames"))
      action.frames = static_cast<std::uint64_t>(frames->as_number(0, frame_limit));
    if (const Node* same = node.find("same_time")) action.same_time = same->as_flag();
    if (const Node* second = node.find("second")) action.second = second->as_flag();
    if (const Node* cut = node.find("truncate")) action.truncate = read_truncation(*cut);
    if (const Node* by = node.find("by")) action.by = by->as_choice(form.ways);
    if (const Node* file = node.find("file")) action.file = file->as_relative_path();
    if ((!action.wait || action.frames == 0) && action.expect.is_of_a_frame()) {
      node.reject("'runs' and 'resumes_at' need frames after this step; put them on a later one");
    }
  }

  [[nodiscard]] Expectation read_expectation(const Node& node) const {
    Expectation expect;
    if (const Node* verdict = node.find("expect")) {
      expect.verdict =
          verdict->as_choice({"ok", "refused", "restart-required", "host-failed", "busy", "superseded", "cancelled"});
    }
    if (const Node* step = node.find("at")) expect.step = checked_name(*step, step->as_text());
    if (const Node* cause = node.find("cause")) expect.cause = cause->as_text();
    if (const Node* reason = node.find("reason")) expect.reason = checked_name(*reason, reason->as_text());
    if (const Node* runs = node.find("runs")) expect.runs = runs->as_choice(generations_);
    if (const Node* frame = node.find("resumes_at")) expect.resumes_at = frame->as_number(0, INT32_MAX);
    return expect;
  }

  static std::string read_truncation(const Node& node) {
    std::string cut = lower_case(node.text);
    const auto percent = cut.ends_with('%') ? parse_number<unsigned>(cut.substr(0, cut.size() - 1)) : std::nullopt;
    if (cut != "data-page" && !parse_number<std::int32_t>(cut) && percent.value_or(100) >= 100) {
      node.reject("'truncate' is a number of bytes, negative from the end, a share below '100%', or 'data-page'");
    }
    return cut;
  }

  Scenario& scenario_;
  std::size_t& count_;
  std::vector<std::string> generations_;
  std::vector<std::string> hold_points_;
};

// Every scenario has a generation 'first', declared or not.
std::vector<GenerationPlan> read_generations(const Node* table) {
  std::vector<GenerationPlan> generations{{std::string(first_generation), 1}};
  if (table == nullptr) return generations;
  if (table->as_table().size() > generation_limit)
    table->reject(fmt::format("a scenario may have {} generations", generation_limit));
  for (const Node& node : table->children) {
    if (node.key == first_generation) {
      generations.front() = read_generation(node, 1);
    } else {
      generations.push_back(read_generation(node, static_cast<int>(generations.size()) + 1));
    }
  }
  const SchemaPlan& first = generations.front().schema;
  for (const GenerationPlan& plan : generations) {
    if (plan.schema.bulk_bytes != first.bulk_bytes || plan.schema.pointer != first.pointer)
      table->require(plan.name).reject("'bulk_bytes' and 'pointer' must be as in the generation 'first'");
  }
  return generations;
}

std::map<std::string, std::int64_t> read_settings(const Node& table) {
  table.allow_keys({"checkpoint_interval_frames", "resident_image_cap", "spare_host"});
  std::map<std::string, std::int64_t> settings;
  for (const Node& node : table.children) settings[node.key] = node.as_number(0, INT32_MAX);
  return settings;
}

std::vector<std::string> read_targets(const Node& list) {
  const std::set<std::string> targets = list.as_choices(names_in(target_forms()));
  if (targets.empty()) list.reject("'targets' is empty; leave it out to mean all");
  return {targets.begin(), targets.end()};
}

// An id becomes a folder, so it has two plain parts.
std::string checked_id(const Node& where, const std::string& id) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '/';
  };
  if (id.size() > 200 || split(id, "/").size() != 2 || std::ranges::count(id, '/') != 1 ||
      !std::ranges::all_of(id, is_allowed)) {
    where.reject(fmt::format("the id '{}' must read family/name, in up to 200 letters, digits, '-' and '_'", id));
  }
  return lower_case(id);
}

std::string as_id_part(const std::string& name) {
  std::string part = name.empty() ? "scenario" : name.substr(0, 80);
  std::ranges::replace_if(part, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  return part;
}

}  // namespace

std::vector<Scenario> parse_scenarios(std::string_view text, const std::string& file_name, const std::string& id) {
  const Node document = parse_document(text, file_name);
  document.allow_keys({"format", "id", "about", "subject", "targets", "steps", "generations", "settings", "matrix"});
  std::vector<Scenario> scenarios;
  std::set<std::string> ids;
  std::size_t actions = 0;
  for_each_cell(document, [&](const Node& cell, const std::string& suffix) {
    Scenario& scenario = scenarios.emplace_back();
    const Node* own_id = cell.find("id");
    scenario.id = checked_id(own_id != nullptr ? *own_id : cell, (own_id != nullptr ? own_id->as_text() : id) + suffix);
    if (!ids.insert(scenario.id).second) cell.reject(fmt::format("the matrix has '{}' twice", scenario.id));
    if (const Node* about = cell.find("about")) scenario.about = about->as_text();
    if (const Node* subject = cell.find("subject")) scenario.subject = checked_name(*subject, subject->as_text());
    if (const Node* targets = cell.find("targets")) scenario.targets = read_targets(*targets);
    if (const Node* settings = cell.find("settings")) scenario.settings = read_settings(*settings);
    scenario.generations = read_generations(cell.find("generations"));
    ActionReader(scenario, actions).read_list(cell.require("steps"));
  });
  return scenarios;
}

std::vector<Scenario> read_scenarios(const Path& file) {
  const Path folder = fs::absolute(file).lexically_normal().parent_path();
  return parse_scenarios(must(os::read_file(file, document_limit_bytes)), file,
                         as_id_part(folder.filename()) + "/" + as_id_part(file.stem()));
}

std::vector<Scenario> read_catalogue(const Path& folder) {
  must(os::list_folder(folder));
  std::map<std::string, Scenario> by_id;
  for (const Path& file : files_under(folder)) {
    if (lower_case(file.extension().native()) != ".toml" || file.filename().native().starts_with('.')) continue;
    for (Scenario& scenario : read_scenarios(file)) {
      const std::string id = scenario.id;
      if (!by_id.emplace(id, std::move(scenario)).second)
        throw ToolError("{}: another file has the id '{}'", file.native(), id);
    }
  }
  std::vector<Scenario> catalogue;
  catalogue.reserve(by_id.size());
  for (auto& [id, scenario] : by_id) catalogue.push_back(std::move(scenario));
  return catalogue;
}

}  // namespace swapgate::harness
