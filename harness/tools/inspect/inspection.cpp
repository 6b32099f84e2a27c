#include "tools/inspect/inspection.hpp"

#include "system/tool_error.hpp"
#include "tools/inspect/rules.hpp"

namespace swapgate::harness {
namespace {

// Damaged debug info leaves the other parts their say.
void attempt(Review& review, const std::string& part, const std::function<void()>& check) {
  try {
    check();
  } catch (const Unreadable& error) {
    review.unchecked("debug-info/" + part, error.what());
  }
}

}  // namespace

Review inspect(const InspectionRequest& request) {
  Review review(request.module, inspection_rules());
  const LibraryFile file(request.module);
  std::optional<LibraryFile> host;
  std::optional<LibraryFile> old_file;
  if (!request.host.empty() && host.emplace(request.host).flaw() != nullptr) {
    throw ToolError("the host {} is unusable: {}", request.host, host->flaw()->cause);
  }
  if (!request.against.empty()) {
    old_file.emplace(request.against);
    if (const auto obstacle = old_file->load_obstacle()) {
      throw ToolError("{} cannot be compared with: {}", request.against, obstacle->cause);
    }
  }
  if (const auto obstacle = file.load_obstacle()) {
    review.error("file", {.rule = obstacle->rule, .message = obstacle->cause, .cure = obstacle->cure});
    return review;
  }
  review.checked({"truncated", "not-a-library", "wrong-architecture"});

  const bool is_compared_with_itself = old_file && fs::equivalent(old_file->path(), file.path());
  const bool lacks_old_build = !old_file && !request.states.empty();
  if (is_compared_with_itself || lacks_old_build) {
    review.note("comparison", {.rule = "not-a-library",
                               .message = "no change can show: give --against the build that is loaded now"});
  }

  const DebugInfo debug(file.path());
  const Inspected module{file, debug};
  attempt(review, "linking", [&] { check_linking(module, host ? &*host : nullptr, review); });
  attempt(review, "entries", [&] { check_entries(module, request.entries, review); });
  attempt(review, "hazards", [&] { check_hazards(module, review); });
  attempt(review, "statics", [&] { check_statics(module, review); });
  attempt(review, "types", [&] {
    if (old_file) {
      check_types({*old_file, DebugInfo(old_file->path())}, module, request, review);
    } else if (!request.states.empty()) {
      check_types(module, module, request, review);
    }
  });
  return review;
}

}  // namespace swapgate::harness
