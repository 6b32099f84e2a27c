// The command line as a stranger meets it: the help, and the answers to mistakes.
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

using ::testing::Contains;

class CommandLine : public Workshop {
 protected:
  // The words are as typed in a shell.
  int swapgate(const std::string& words) {
    const Finished finished =
        run_to_end({.arguments = {"sh", "-c", concat(quote(program_path), " ", words)}, .folder = scratch.path()});
    output = finished.output;
    return finished.exit.code;
  }

  // What completion offers after those words.
  Words offers(const std::string& words) {
    EXPECT_EQ(swapgate("__complete " + words), 0);
    Words names;
    for (const std::string& line : split(output, "\n")) {
      if (contains(line, "\t")) names.push_back(line.substr(0, line.find('\t')));
    }
    return names;
  }

  Words every_command() {
    Words commands{""};
    for (std::size_t next = 0; next < commands.size(); ++next) {
      for (const std::string& name : offers(commands[next] + " ''")) {
        const bool is_command = !name.starts_with('-') && commands[next] != " completion";
        if (is_command) commands.push_back(concat(commands[next], " ", name));
      }
    }
    return commands;
  }

  void expect_answers(int code, const std::vector<std::pair<std::string, std::string>>& answers) {
    for (const auto& [words, answer] : answers) {
      EXPECT_EQ(swapgate(words), code) << words;
      EXPECT_THAT(output, HasSubstr(answer)) << words;
    }
  }
};

TEST_F(CommandLine, EveryHelpFitsATerminalAndHasAnExampleWithRealOptions) {
  const Words commands = every_command();
  EXPECT_GE(commands.size(), 22U);
  for (const std::string& command : commands) {
    ASSERT_EQ(swapgate(command + " --help"), 0);
    const Words lines = split(output, "\n");
    int examples = 0;
    for (const std::string& line : lines) {
      EXPECT_LE(line.size(), 80U) << line;
      if (line.starts_with("    swapgate" + command)) ++examples;
      if (!line.starts_with("    swapgate") || contains(line, "|")) continue;
      const Words words = split(line.substr(0, line.find(" -- ")));
      const Words options = offers(concat(words.at(1), " ", words.size() > 2 ? quote(words[2]) : "x", " x -"));
      for (const std::string& word : std::span(words).subspan(std::min<std::size_t>(3, words.size()))) {
        if (word.starts_with("--")) {
          EXPECT_THAT(options, Contains(word)) << line;
        }
      }
    }
    EXPECT_GT(examples, 0) << command;
  }
}

TEST_F(CommandLine, HelpAndVersionPassButNoCommandDoesNot) {
  expect_answers(0, {{"--help", "Exit codes:"},
                     {"help report gate", "Usage: swapgate report gate"},
                     {"inspect -h", "--against FILE|REV"},
                     {"--version", "swapgate "},
                     {"completion fish", "complete --command swapgate"}});
  expect_answers(2, {{"", "Commands:"}, {"report", "dashboard"}});
}

TEST_F(CommandLine, AWrongCommandLineIsAnsweredWithWhatToType) {
  expect_answers(2, {{"rnu", "did you mean 'run'?"},
                     {"merge a", "did you mean 'report merge'?"},
                     {"--module a.so -- b", "a command must come before --module"},
                     {"run --modul a.so", "did you mean '--module'?"},
                     {"inspect a.so --swaps 3", "not an option of this command, but of: bench"},
                     {"run --module a.so ./engine --level 3", "swapgate run --module a.so -- ./engine --level 3"},
                     {"check --module a.so ./engine", "swapgate check --module a.so -- ./engine"},
                     {"trace ./engine --level 3", "swapgate trace -- ./engine --level 3"},
                     {"trace --stirct ./engine", "did you mean '--strict'?"},
                     {"run -- ./engine", "name the library that it reloads with --module"},
                     {"run a.so", "give --module LIBRARY -- ENGINE"},
                     {"run --filter a b", "its own --filter"},
                     {"run --module -- ./engine", "--module needs a value"},
                     {"inspect a.so --out --strict", "--out needs a value before --strict"},
                     {"run --module '' -- ./engine", "--module is empty"},
                     {"run --out a --out b", "only once"},
                     {"run -j0", "a whole number from 1 to 1024, not '0'"},
                     {"run --update-baseline", "only together with --baseline FILE"},
                     {"bench a.so --host b --subject c", "--host excludes --subject"},
                     {"inspect", "MODULE is missing"},
                     {"inspect a b", "'b' is one argument too many"},
                     {"inspect a --memory sane", "did you mean 'same'?"},
                     {"report gate a", "--history is missing"}});
}

TEST_F(CommandLine, AFilterThatMatchesNothingIsAnsweredWithOneThatDoes) {
  expect_answers(3, {{"list --filter swap", "did you mean 'swap/*'?"},
                     {"list --filter swap/code-chnage", "did you mean 'swap/code-change'?"},
                     {"list --filter zzzzzzzz", "their families: abi/*"}});
}

TEST_F(CommandLine, APathOfTheWrongKindIsAnsweredWithAdvice) {
  shell("echo 'int f(void) { return 1; }' >game.c && cc -shared -fPIC game.c -o game.so && cp /bin/true engine");
  expect_answers(2, {{"run --module game.c -- ./engine", "--module takes the built shared library"},
                     {"run --module game.so -- engine", "write ./engine"},
                     {"run --module game.so -- './engine -x'", "not run by a shell"},
                     {"trace -- ./game.c", "./game.c is not executable"},
                     {"trace -- ./other", "There is no program ./other"},
                     {"run --subject game.so", "give --module LIBRARY -- ENGINE"},
                     {"run --out game.c/out", "a folder that you may write to"},
                     {"run --scenarios other", "--scenarios takes a folder"},
                     {"inspect game.so --baseline new.toml", "add --update-baseline"},
                     {"replay file/empty", "swapgate run --filter ID"},
                     {"play .", "which has a swapgate.toml"},
                     {"report gate . --history h.jsonl", "Run 'swapgate bench' first"}});
  // The file is of the right kind, and the error is inside it.
  scratch.write("typo.toml", "format = 1\nstep = []");
  expect_answers(2, {{"replay typo.toml", "unknown key"}});
  EXPECT_THAT(output, Not(HasSubstr("replay takes")));
}

TEST_F(CommandLine, WordsInBracketsStayAsTheyAre) {
  expect_answers(3, {{"trace -- printf '<%s>' '[a,b]' '{}' '' -- --help", "<[a,b]><{}><><--><--help>"}});
  expect_answers(0, {{"list --ids --filter '[f,g]ile/empt[y]'", "file/empty"}});
}

}  // namespace
}  // namespace swapgate::harness
