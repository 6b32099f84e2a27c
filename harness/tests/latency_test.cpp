#include <nlohmann/json.hpp>
#include <random>

#include "browser.hpp"
#include "swapgate/reports/regression.hpp"

namespace swapgate::harness {
namespace {

using reports::Measurements;

// A machine whose speed drifts by a factor of two between runs, and whose every row has a few percent of its own noise.
Measurements simulated_run(std::mt19937& random, double slowdown = 1, std::string_view only = "") {
  const double machine = std::uniform_real_distribution(1.0, 2.0)(random);
  reports::Samples samples;
  const auto add = [&](const std::string& name, double time) {
    time *= machine * std::uniform_real_distribution(0.98, 1.02)(random);
    samples[name] = std::vector(98, time);
    samples[name].resize(100, time * 1.5);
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

Measurements run_of(const std::string& module, double stall, double request = 10'000) {
  return {{concat("stall/", module, "/swapgate/p50"), {"us", stall}},
          {concat("stall/", module, "/yardstick/p50"), {"us", 100}},
          {concat("request-to-frame/", module, "/p50"), {"us", request}}};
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

  void record(const std::vector<double>& stalls, const std::vector<std::string>& modules) {
    for (const double stall : stalls) {
      for (const std::string& module : modules)
        recorded += reports::to_history_line({"commit", "box", "now", run_of(module, stall)});
    }
    scratch.write("history.jsonl", recorded);
  }

  int gate(const Measurements& rows, const std::string& machine = "box") {
    scratch.write("bench.json", reports::to_bench_json(rows));
    return run_line("report gate bench.json --history history.jsonl --machine " + machine);
  }

  nlohmann::json json_in(const std::string& file) { return nlohmann::json::parse(read_bytes(scratch / file)); }

  std::mt19937 random{1};
  std::string recorded;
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
  EXPECT_THAT(output, AllOf(HasSubstr("FAIL  stall/large/1MiB"), HasSubstr("pass  stall/small/1MiB")));
  EXPECT_EQ(gate(simulated_run(random, 1.16)), 1);
  EXPECT_THAT(output, HasSubstr("FAIL  all"));
  EXPECT_EQ(gate(simulated_run(random, 0.5)), 0);
}

TEST(LatencyGate, PassesNoMeasuredSlowdownAboveAQuarterAndFewThatNoiseHides) {
  std::mt19937 random{1};
  for (const double noise : {0.0, 0.01, 0.03, 0.06, 0.1, 0.3}) {
    const auto noisy = [&](double time) { return time * std::exp(noise * std::normal_distribution()(random)); };
    int hidden_passes = 0;
    int false_alarms = 0;
    for (std::size_t trial = 0; trial < 200; ++trial) {
      reports::RecentRuns recent;
      for (std::size_t run = 0; run < 5 + (trial % 20); ++run) recent.add(run_of("a", noisy(100)));
      const auto judge = [&](double stall) { return recent.compare(run_of("a", stall)).back(); };
      EXPECT_NE(judge(judge(100).usual * 125.1).judgement(), reports::Judgement::pass);
      hidden_passes += judge(noisy(140)).judgement() == reports::Judgement::pass ? 1 : 0;
      false_alarms += judge(noisy(100)).judgement() == reports::Judgement::regression ? 1 : 0;
    }
    EXPECT_LE(hidden_passes, noise < 0.2 ? 3 : 12) << noise;
    EXPECT_LE(false_alarms, noise < 0.05 ? 0 : 6) << noise;
  }
}

TEST(LatencyGate, ARequestThatOnlyFollowsTheMachinesSpeedIsNoAlarm) {
  const auto run_at = [](double slowness, double request) {
    Measurements rows = run_of("a", 100 * slowness, request);
    rows["stall/a/yardstick/p50"].value *= slowness;
    return rows;
  };
  reports::RecentRuns waiting;
  reports::RecentRuns working;
  for (const double slowness : {1.0, 1.02, 0.98, 1.01, 0.99}) {
    waiting.add(run_at(slowness, 10'000));
    working.add(run_at(slowness, 10'000 * slowness));
  }
  using enum reports::Judgement;
  EXPECT_EQ(waiting.compare(run_at(1.4, 13'500)).front().judgement(), too_noisy);
  EXPECT_EQ(waiting.compare(run_at(1.4, 18'000)).front().judgement(), regression);
  EXPECT_EQ(working.compare(run_at(0.7, 9'500)).front().judgement(), too_noisy);
  EXPECT_EQ(working.compare(run_at(0.7, 12'500)).front().judgement(), regression);
  EXPECT_EQ(working.compare(run_at(1.4, 14'000)).front().judgement(), pass);
}

TEST_F(Latency, ANoisyHistoryIsNoPassAndSaysHowToMeasure) {
  record({100, 125, 80, 115, 85, 120, 100}, {"a"});
  EXPECT_EQ(gate(run_of("a", 180)), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("noisy stall/a"), HasSubstr("more --swaps")));
  EXPECT_EQ(gate(run_of("a", 900)), 1);
}

TEST_F(Latency, EachModuleHasItsOwnHistoryAndItsRequestIsGatedToo) {
  record({100, 101, 99, 102, 98}, {"a"});
  record(std::vector(30, 100.0), {"b", "c"});
  EXPECT_EQ(gate(run_of("a", 103)), 0) << output;
  EXPECT_EQ(gate(run_of("a", 130)), 1);
  EXPECT_EQ(gate(run_of("a", 103, 13'000)), 1);
  EXPECT_THAT(output, HasSubstr("FAIL  request-to-frame/a"));
}

TEST_F(Latency, ALineThatIsTornAnywhereIsLeftOutAndItsJobCanRunAgain) {
  const std::string line = reports::to_history_line({"süß", "box", "now", run_of("a", 1.5)});
  for (std::size_t size = 1; size < line.size() - 1; ++size) {
    for (const std::string& rest : {std::string(), std::string("\r"), std::string(9, '\0')})
      EXPECT_TRUE(reports::is_torn_history_line(line.substr(0, size) + rest)) << size;
  }
  EXPECT_FALSE(reports::is_torn_history_line(R"({"commit":"a"})") ||
               reports::is_torn_history_line(R"({"commit":"a"x,)"));

  record({100, 101, 99, 102, 98}, {"a"});
  EXPECT_EQ(gate(run_of("a", 900)), 1);
  const std::string again = "report record bench.json --history history.jsonl --machine box --commit last";
  EXPECT_EQ(run_line(again), 0);
  shell("truncate -s -5 history.jsonl");
  EXPECT_EQ(run_line(again), 0);
  EXPECT_EQ(split(read_bytes(scratch / "history.jsonl"), "\n").size(), 7U);
  EXPECT_EQ(gate(run_of("a", 800)), 1);
  EXPECT_THAT(output, HasSubstr("history.jsonl:6: this run was cut short"));
  scratch.write("settings.json", "{\n  \"mine\": 1\n}\n");
  EXPECT_EQ(run_line("report record bench.json --history settings.json --commit a"), 2);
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
  EXPECT_THAT(output, HasSubstr("skip  stall/new"));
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
  shell("echo '<<<<<<< HEAD' >>history.jsonl");
  EXPECT_EQ(run_line("report dashboard page.html --history history.jsonl"), 2);
  EXPECT_THAT(output, HasSubstr("history.jsonl:49"));
}

TEST_F(Latency, TheDashboardDrawsFiveThousandRunsAndMarksTheRegressions) {
  write_history(5000, "</script><script>document.title='owned'</script>");
  ASSERT_EQ(run_line("report dashboard page.html --history history.jsonl"), 0) << output;
  EXPECT_EQ(evaluate("page.html", R"([document.title, byId('summary').textContent.split(';')[0],
      byId('regressions').rows[1].cells[0].textContent, charts.trend.data.datasets[1].data.length,
      (byId('span').value = 'all', byId('span').onchange(), charts.trend.data.datasets.map((set) => set.data.length)),
      charts.trend.data.datasets.at(-2).data.filter(({x, y}) => y < charts.trend.data.datasets[1].data[x].y).map(({x}) => x),
      charts.sizes.data.labels,
      ['trend', 'steps', 'sizes'].every((id) => byId(id).getContext('2d').getImageData(0, 0, 300, 200).data.some(Boolean)),
      (byId('case').value = 'stall/small/1KiB', byId('case').onchange(), charts.trend.data.datasets[1].data[0].y < 50)
    ].join('|'))"),
            "Swap latency|5000 runs, 5 regressions|commit4500|200|5,5000,5000,5000,5000,4995,4995|"
            "499,1499,2499,3499,4499|1KiB,1MiB,16MiB|true|true");
}

TEST_F(Latency, TheDashboardMarksOnlyWhereARegressionBegan) {
  record({100, 101, 99, 102, 98, 150, 151, 100}, {"a"});
  ASSERT_EQ(run_line("report dashboard page.html --history history.jsonl"), 0) << output;
  EXPECT_EQ(evaluate("page.html", "charts.trend.data.datasets[0].data.map(({x}) => x) + '|' + machine().regressions"),
            "5|5,6,stall/a,0.5");
}

TEST_F(Latency, OneRunOfAUsersModuleGivesAUsefulPageAndNoneOfItsOutput) {
  shell(
      R"(gcc -shared -fPIC -I$INCLUDE $FIXTURES/scripted_game.c -o game.so -include stdio.h '-DFRAME=fputs("chatter", stderr)')");
  ASSERT_EQ(run_line("bench game.so --swaps 3"), 0) << output;
  EXPECT_THAT(output, Not(HasSubstr("chatter")));
  ASSERT_EQ(run_line("report record swapgate-out --history history.jsonl --commit first"), 0) << output;
  ASSERT_EQ(run_line("report dashboard page.html --history history.jsonl"), 0) << output;
  const std::string seen = evaluate("page.html", R"([byId('headlines').innerText, Object.keys(charts),
      ...charts.steps.data.datasets.map(({label, data}) => label + ':' +
          charts.steps.data.labels.filter((_, index) => data[index] !== null).map((text) => text.split(',')[0]))
    ].join('|').replace(/\s+/g, ' '))");
  for (const char* text : {"% of a frame at 60 Hz", "The new code runs after", "bytes as a checkpoint|steps|",
                           "holds the frame:checkpoint,stage,retire|", "runs behind it:verify,rehearse,load,unload"})
    EXPECT_THAT(seen, HasSubstr(text));
}

TEST_F(Latency, AUsersModuleIsMeasuredOnTheHostCoreAndUnderASubject) {
  shell("gcc -shared -fPIC -I$INCLUDE $FIXTURES/flawed_game.c -o game.so");
  ASSERT_EQ(run_line("bench game.so --swaps 3"), 0) << output;
  const Measurements rows = reports::from_bench_json(read_bytes(scratch / "swapgate-out/bench.json"));
  for (const char* row :
       {"stall/game/swapgate/p50", "state-size/game", "step/game/rehearse/p50", "request-to-frame/game/p50"})
    EXPECT_GT(rows.at(row).value, 0) << row;
  EXPECT_FALSE(rows.contains("stall/game/swapgate/p99"));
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
