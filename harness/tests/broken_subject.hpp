// The gate on a reloader that has one habit.
#pragma once

#include "program.hpp"
#include "swapgate/reports/overview.hpp"

namespace swapgate::harness {

class BrokenSubject : public Program {
 protected:
  // `more` is added to the subject file.
  void describe_subject(const std::string& more = "supports = ['restore', 'errors']") {
    scratch.write("subject.toml", concat("format = 1\ncommand = ['", BUILD_PREFIX, "/harness/tests/broken_subject']\n",
                                         "dialect = '{share}/starter/dialect.c'\n", more));
  }

  int judge(const std::string& habit, const std::string& filters, const Words& more = {}) {
    if (subject == "." && !fs::exists(scratch / "subject.toml")) describe_subject();
    environment = {"HABIT=" + habit};
    Words arguments{"run", "--subject", subject};
    for (const std::string& filter : split(filters)) arguments.insert(arguments.end(), {"--filter", filter});
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run(arguments);
  }

  [[nodiscard]] Words causes() const {
    Words ids;
    const reports::RunResults all = results();
    for (const reports::RankedCause& cause : reports::rank_causes(all)) ids.push_back(cause.id);
    return ids;
  }

  std::string subject = ".";
};

}  // namespace swapgate::harness
