// Writes the man page from the definitions of the commands.
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "cli/help.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// Unescaped, a dash or a quote is typeset as a sign that no shell takes.
std::string as_roff(std::string text) {
  for (const auto& [sign, escape] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"^", "\\(ha"}, {"~", "\\(ti"}}) {
    text = replace_all(text, sign, escape);
  }
  return text;
}

// A line of roff that starts with a dot is a request.
std::string roff_paragraph(std::string_view words) {
  constexpr std::size_t longest_line = 76;
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& word : split(as_roff(std::string(words)))) {
    if (!text.empty()) text += text.size() - line_start + word.size() < longest_line ? ' ' : '\n';
    if (text.ends_with('\n')) line_start = text.size();
    text += word.starts_with('.') ? "\\&" + word : word;
  }
  return text + '\n';
}

std::string roff_rows(const std::vector<Term>& rows) {
  std::string text;
  for (const Term& row : rows)
    text += fmt::format(".TP\n\\fB{}\\fR\n{}", as_roff(row.name), roff_paragraph(row.about + "."));
  return text;
}

std::string roff_usage(const Command& command) {
  std::string text = ".nf\n";
  for (const std::string& form : usage_forms(command)) {
    const std::string& name = command.full_name();
    text += fmt::format("\\fB{}\\fR{}\n", as_roff(name), as_roff(form.substr(name.size())));
  }
  return text + ".fi\n";
}

std::string roff_description(const CommandText& description) {
  std::string text = roff_paragraph(description.about + ".");
  for (const std::string& paragraph : split(description.details, "\n")) text += ".PP\n" + roff_paragraph(paragraph);
  for (const Example& example : description.examples) {
    text += fmt::format(".PP\n{}.RS 4\n.nf\n{}\n.fi\n.RE\n", roff_paragraph(example.purpose + ":"),
                        as_roff(example.command));
  }
  return text;
}

std::string roff_commands(const Command& group) {
  std::string text;
  for (const Command& command : group.commands()) {
    if (!command.commands().empty()) {
      text += roff_commands(command);
      continue;
    }
    text += fmt::format(".SS \"{}\"\n{}.PP\n{}", command.full_name(), roff_usage(command),
                        roff_description(command.description()));
    for (const HelpSection& section : help_sections(command))
      text += fmt::format(".PP\n\\fI{}\\fR\n{}", as_roff(section.heading), roff_rows(section.rows));
  }
  return text;
}

std::vector<Term> environment_rows() {
  return {{"CC, CXX", "The compilers for the modules of Swapgate's test game (default: those that built Swapgate)"},
          {"XDG_CACHE_HOME", "Compiled modules are kept in its folder swapgate (default: ~/.cache)"},
          {"TMPDIR", "The folder for temporary files. Programs must be allowed to run from it"},
          {"NO_COLOR", "If it is set, the output has no colour"},
          {"CI", "If it is set, there is no progress bar"}};
}

std::string date_of_program() {
  struct stat program{};
  ::stat("/proc/self/exe", &program);
  return fmt::format("{:%F}", fmt::gmtime(program.st_mtime));
}

std::string man_page(const Command& program) {
  const CommandText& description = program.description();
  std::string text =
      fmt::format(".TH SWAPGATE 1 {} \"swapgate {}\" \"User Commands\"\n", date_of_program(), own_version());
  text += ".nh\n.ad l\n";  // A hyphen at the end of a line would look like a part of an option.
  text += ".SH NAME\nswapgate \\- " + roff_paragraph(lower_case(description.about));
  text += ".SH SYNOPSIS\n" + roff_usage(program);
  text += ".SH DESCRIPTION\n" + roff_description(description);
  for (const HelpSection& section : help_sections(program))
    text += fmt::format(".SS {}\n{}", section.heading, roff_rows(section.rows));
  text += ".SH COMMANDS\n" + roff_commands(program);
  text += ".SH ENVIRONMENT\n" + roff_rows(environment_rows());
  text += ".SH \"EXIT STATUS\"\n" + roff_rows(exit_code_section().rows);
  text += ".SH \"SEE ALSO\"\n";
  return text + roff_paragraph(
                    "The full manual starts at share/doc/swapgate/README.md, under the folder in which "
                    "Swapgate is installed, such as /usr.");
}

}  // namespace

void add_manual(Command& program) {
  program.add_action({.name = "manual",
                      .about = "Print the man page",
                      .details = "An installed Swapgate has this page already, as 'man swapgate'.",
                      .examples = {{"Read it", "swapgate manual | man -l -"}}},
                     [&program] {
                       fmt::print("{}", man_page(program));
                       return reports::ExitCode::pass;
                     });
}

}  // namespace swapgate::harness
