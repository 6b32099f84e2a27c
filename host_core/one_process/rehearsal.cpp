#include "one_process/rehearsal.hpp"

#include <cstdio>

#include "support/os/copies.hpp"
#include "support/packing.hpp"
#include "swapgate/host.hpp"

namespace swapgate::one_process {
namespace {

struct TableBrief {
  std::string id;
  std::uint32_t size = 0;
  bool has_staging_rule = false;
  std::string packed;

  void pack_with(auto& packer) { packer(id, size, has_staging_rule, packed); }
};

struct RehearsalBrief {
  std::vector<TableBrief> tables;
  double frame_seconds = 0;

  void pack_with(auto& packer) { packer(tables, frame_seconds); }
};

Result<HostOptions> host_options_in(std::string_view packed) {
  auto brief = unpack<RehearsalBrief>(packed);
  if (!brief) return pass_on(brief);
  HostOptions options{.frame_seconds = brief->frame_seconds};
  for (const TableBrief& each : brief->tables) {
    auto table = os::unpack_table(each.packed);
    if (!table) return pass_on(table);
    options.extensions.push_back({.id = each.id,
                                  .table = table->functions,
                                  .size = each.size,
                                  .has_staging_rule = each.has_staging_rule,
                                  .context = table->context});
  }
  return options;
}

int run_rehearsal(std::string_view brief) {
  auto options = host_options_in(brief);
  if (options) return run_headless_host(std::move(*options));
  std::fprintf(stderr, "swapgate: %s\n", options.error().message.c_str());
  return 2;
}

}  // namespace

// No module gets a table that has no staging rule there, so its functions stay behind.
std::string rehearsal_brief(const RuntimeOptions& options) {
  RehearsalBrief brief{.frame_seconds = options.frame_seconds};
  for (const Extension& each : options.extensions) {
    const os::FunctionTable table{each.table, each.has_staging_rule ? each.size : 0, each.context};
    brief.tables.push_back({each.id, each.size, each.has_staging_rule, os::pack_table(table)});
  }
  return pack(std::move(brief));
}

Result<os::Child> start_rehearsal(const std::string& brief, const std::vector<os::Handle>& passed) {
  return os::start_copy({.body = run_rehearsal, .brief = brief, .passed = passed});
}

}  // namespace swapgate::one_process
