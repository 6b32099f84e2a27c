#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

using Row = std::vector<std::string>;
using CaseTest = std::function<bool(const CaseResult&, const std::string& key)>;

std::string family_of(const CaseResult& result) { return result.id.substr(0, result.id.find('/')); }

// A cell's text cannot end the cell or the row, or become markup.
std::string as_cell(std::string_view text) {
  std::string cell;
  for (const char byte : printable(text)) {
    if (std::string_view("|\\<>[]*`&").find(byte) != std::string_view::npos) cell += '\\';
    cell += byte == '\n' ? ' ' : byte;
  }
  return cell;
}

std::string render(std::vector<Row> rows) {
  std::vector<std::size_t> widths(rows.front().size(), 3);
  for (Row& row : rows) {
    std::ranges::transform(row, row.begin(), as_cell);
    std::ranges::transform(row, widths, widths.begin(),
                           [](const std::string& cell, std::size_t width) { return std::max(width, cell.size()); });
  }
  Row& rule = *rows.emplace(rows.begin() + 1);
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      text += fmt::format("| {:<{}} ", row[column], widths[column]);
    text += "|\n";
  }
  return text;
}

std::string table(const std::string& title, const Row& keys, const std::vector<RunResults>& runs,
                  const CaseTest& counts, const CaseTest& is_broken) {
  std::vector<Row> rows{{title}};
  for (const RunResults& run : runs) rows.front().push_back(run.subject);
  for (const std::string& key : keys) {
    Row& row = rows.emplace_back(Row{key});
    for (const RunResults& run : runs) {
      const auto judged = std::ranges::count_if(run.cases, [&](const CaseResult& each) { return counts(each, key); });
      const auto broken = std::ranges::count_if(
          run.cases, [&](const CaseResult& each) { return counts(each, key) && is_broken(each, key); });
      row.push_back(judged == 0 ? "-" : fmt::format("{} of {}", broken, judged));
    }
  }
  return render(std::move(rows));
}

}  // namespace

std::string to_comparison(const std::vector<RunResults>& runs) {
  std::set<std::string> families;
  Row rules;
  for (const RunResults& run : runs) {
    for (const CaseResult& result : run.cases) families.insert(family_of(result));
    std::ranges::copy_if(run.rules, std::back_inserter(rules),
                         [&](const std::string& rule) { return std::ranges::count(rules, rule) == 0; });
  }
  const CaseTest is_judged_in = [](const CaseResult& result, const std::string& family) {
    return family_of(result) == family && !result.checked.empty();
  };
  const CaseTest failed = [](const CaseResult& result, const std::string&) { return result.verdict != Verdict::pass; };
  const CaseTest checked = [](const CaseResult& result, const std::string& rule) {
    return result.checked.contains(rule);
  };
  const CaseTest broke = [](const CaseResult& result, const std::string& rule) {
    return std::ranges::any_of(
        result.findings, [&](const Finding& each) { return each.rule == rule && each.severity != Severity::note; });
  };
  return table("Scenarios failed", {families.begin(), families.end()}, runs, is_judged_in, failed) + "\n" +
         table("Rule broken", rules, runs, checked, broke);
}

}  // namespace swapgate::reports
