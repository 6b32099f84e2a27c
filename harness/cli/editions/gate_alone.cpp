#include "cli/edition.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

AddCommand add_run;

Edition edition() {
  const auto refuse = []() -> std::unique_ptr<Observer> { throw ToolError("--trace needs the whole program"); };
  return {.commands = {add_run}, .rules = {{"Rules", rule_texts()}}, .make_trace_observer = refuse};
}

}  // namespace swapgate::harness
