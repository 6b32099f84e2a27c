#include <nlohmann/json.hpp>
#include <random>

#include "browser.hpp"
#include "swapgate/reports/latency.hpp"

namespace swapgate::harness {
namespace {

using reports::Measurements;

// A machine whose speed drifts by a factor of two between runs, and whose every row has a few percent of its own noise.
Measurements simulated_run(std::mt19937& random, double slowdown = 1, std::string_view only = "") {
  const double machine = std::uniform_real_distribution(1.0, 2.0)(random);
  reports::Samples samples;
  const auto add = [&](const std::string& name, double time) {
    time *= machine * std::uniform_real_distribution(0.98, 1.02)(random);
    samples[name] = {time, time, time * 1.5};
  };
  for (const char* module : {"small", "large"}) {
    for (const auto& [size, time] : {std::pair{"1KiB", 20.0}, {"1MiB", 200.0}, {"16MiB", 3000.0}}) {
      const std::string name = concat(module, "/", size);
      add(concat("stall/", name, "/swapgate"), time * (name.starts_with(only) ? slowdown : 1));
      add(concat("stall/", name, "/baseline"), time + (module[0] == 'l' ? 5000 : 400));
      add(concat("stall/", name, "/floor"), time - 19);
      for (const char* step : {"checkpoint", "stage"}) add(concat("step/", name, "/", step), time / 2);
    }
  }
  return reports::percentiles_of(samples);
}

class Latency : public Browser {
 protected:
  void write_history(int runs, const std::string& machine = "box") {
    std::string text;
    for (int run = 1; run <= runs; ++run) {
      text += reports::to_history_line(
          {concat("commit", run), machine, "2026-01-01T00:00:00Z", simulated_run(random, run % 1000 == 500 ? 1.3 : 1)});
    }
    scratch.write("history.jsonl", text);
  }

  int gate(const Measurements& rows, const std::string& machine = "box") {
    scratch.write("bench.json", reports::to_bench_json(rows));
    return run_line("report gate bench.json --history history.jsonl --machine " + machine);
  }

  nlohmann::json json_in(const std::string& file) { return nlohmann::json::parse(read_bytes(scratch / file)); }

  std::mt19937 random{1};
};

TEST(Percentile, IsTheNearestRank) {
  EXPECT_EQ(reports::percentile({4, 1, 3, 2}, 50), 2);
  EXPECT_EQ(reports::percentile({4, 1, 3, 2}, 99), 4);
  EXPECT_EQ(reports::percentile({7}, 1), 7);
}

TEST_F(Latency, TheGateIgnoresTheMachinesDriftAndCatchesASlowerSwap) {
  write_history(20);
  for (int run = 0; run < 20; ++run) EXPECT_EQ(gate(simulated_run(random)), 0) << output;
  EXPECT_EQ(gate(simulated_run(random, 1.3, "large/1MiB")), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("FAIL stall/large/1MiB"), HasSubstr("pass stall/small/1MiB")));
  EXPECT_EQ(gate(simulated_run(random, 1.16)), 1);
  EXPECT_THAT(output, HasSubstr("FAIL all"));
  EXPECT_EQ(gate(simulated_run(random, 0.5)), 0);
}

TEST_F(Latency, WithNothingToCompareTheGateIsNoPass) {
  EXPECT_EQ(gate(simulated_run(random)), 3);
  write_history(4);
  EXPECT_EQ(gate(simulated_run(random)), 3);
  write_history(20);
  EXPECT_EQ(gate(simulated_run(random), "other"), 3);
  EXPECT_EQ(gate({}), 2);
  Measurements partial = simulated_run(random);
  partial["stall/new/swapgate/p50"] = {"us", 1};
  EXPECT_EQ(gate(partial), 0);
  EXPECT_THAT(output, HasSubstr("skip stall/new"));
}

TEST_F(Latency, ConcurrentJobsEachAddAWholeLineAndNoOtherFileIsTouched) {
  scratch.write("bench.json", reports::to_bench_json(simulated_run(random)));
  shell(concat("seq 24 | xargs -P 24 -n 1 ", program_path, " report record . --history history.jsonl --commit"));
  EXPECT_EQ(run_line("report record . --history history.jsonl --commit 7"), 0);
  EXPECT_EQ(run_line("report gate . --history history.jsonl"), 3) << "it is not compared with itself";
  std::multiset<std::string> commits;
  for (const std::string& line : split(read_bytes(scratch / "history.jsonl"), "\n"))
    commits.insert(reports::from_history_line(line).commit);
  EXPECT_EQ(commits.size(), 24U);

  const Path notes = scratch.write("notes.txt", "mine");
  EXPECT_EQ(run_line("report record . --history notes.txt --commit a"), 2);
  EXPECT_EQ(run_line("report dashboard notes.txt --history history.jsonl"), 2);
  EXPECT_EQ(read_bytes(notes), "mine");
  shell("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r\\n/' history.jsonl");
  EXPECT_EQ(run_line("report dashboard page.html --history history.jsonl"), 0) << output;
  shell("echo '{' >>history.jsonl");
  EXPECT_EQ(run_line("report dashboard page.html --history history.jsonl"), 2);
  EXPECT_THAT(output, HasSubstr("history.jsonl:49"));
}

TEST_F(Latency, TheDashboardDrawsFiveThousandRunsAndMarksTheRegressions) {
  write_history(5000, "</script><script>document.title='owned'</script>");
  ASSERT_EQ(run_line("report dashboard page.html --history history.jsonl"), 0) << output;
  EXPECT_EQ(evaluate("page.html", R"([document.title, byId('summary').textContent.split(';')[0],
      byId('regressions').rows[1].cells[0].textContent, charts.trend.data.datasets.map((set) => set.data.length),
      charts.steps.data.labels, charts.sizes.data.labels,
      ['trend', 'steps', 'sizes'].every((id) => byId(id).getContext('2d').getImageData(0, 0, 300, 200).data.some(Boolean)),
      (byId('case').value = 'stall/small/1KiB', byId('case').onchange(), charts.trend.data.datasets[1].data[0].y < 50)
    ].join('|'))"),
            "Swap latency|5000 runs, 5 with a regression|commit4500|5,5000,5000,5000,5000|checkpoint,stage|"
            "1KiB,1MiB,16MiB|true|true");
}

TEST_F(Latency, AUsersModuleIsMeasuredOnTheHostCoreAndUnderASubject) {
  shell("gcc -shared -fPIC -I$INCLUDE $FIXTURES/flawed_game.c -o game.so");
  ASSERT_EQ(run_line("bench game.so --swaps 3"), 0) << output;
  const Measurements rows = reports::from_bench_json(read_bytes(scratch / "swapgate-out/bench.json"));
  for (const char* row : {"stall/game/swapgate/p99", "step/game/rehearse/p50", "request-to-frame/game/p50"})
    EXPECT_GT(rows.at(row).value, 0) << row;
  EXPECT_THAT(json_in("swapgate-out/swap.trace.json").dump(), AllOf(HasSubstr("frame thread"), HasSubstr("\"stage\"")));
  ASSERT_EQ(run_line("report bencher swapgate-out"), 0);
  EXPECT_THAT(nlohmann::json::parse(output).dump(), HasSubstr(R"("stall/game/swapgate/p50":{"latency":{"value":)"));

  ASSERT_EQ(run_line("subject init engine"), 0);
  build("own.c",
        "#include \"engine/game.h\"\nint ok() { return 0; }\nvoid nothing() {}\n"
        "const struct game GAME = {\"\", 8, ok, nothing, nothing, ok};");
  EXPECT_EQ(run_line("bench own.so --subject engine/subject.toml --swaps 3"), 0) << output;
  EXPECT_THAT(output, HasSubstr("stall/own/swapgate"));
  EXPECT_EQ(run_line("bench own.so --swaps 3"), 2);
}

}  // namespace
}  // namespace swapgate::harness
