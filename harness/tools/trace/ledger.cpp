#include "tools/trace/ledger.hpp"

#include <algorithm>

#include "targets/linux/process_memory.hpp"

namespace swapgate::harness {
namespace {

template <class Row>
std::vector<Row> read_ledger_rows(const TracedProcess& process, std::size_t offset, std::size_t count) {
  std::vector<Row> rows(process.ledger != 0 ? count : 0);
  rows.resize(read_memory(process.id, process.ledger + offset, std::as_writable_bytes(std::span(rows))) / sizeof(Row));
  return rows;
}

std::uint64_t read_ledger_word(const TracedProcess& process, std::size_t offset) {
  const auto words = read_ledger_rows<std::uint64_t>(process, offset, 1);
  return words.empty() ? 0 : words.front();
}

}  // namespace

Ledger::Ledger(const TracedProcess& process)
    : tls_blocks(read_ledger_rows<trace_tls_block>(process, offsetof(trace_ledger, tls_blocks), TRACE_TLS_BLOCKS)),
      robust_list_offset(read_ledger_word(process, offsetof(trace_ledger, robust_list_offset))) {
  std::erase_if(tls_blocks, [](const trace_tls_block& each) { return each.size == 0; });
  const auto count =
      std::min<std::uint64_t>(read_ledger_word(process, offsetof(trace_ledger, entry_count)), TRACE_ENTRIES);
  for (const trace_entry& entry : read_ledger_rows<trace_entry>(process, offsetof(trace_ledger, entries), count)) {
    const std::uint64_t address = entry.masked_address ^ TRACE_MASK;
    entries.push_back({.kind = entry.kind,
                       .key = entry.key,
                       .range = {address, address + entry.size},
                       .site = entry.masked_site ^ TRACE_MASK});
  }
}

// Each of glibc's keys is a count, which is odd while it is in use, and a destructor.
std::vector<std::uint64_t> key_destructors_of(const TracedProcess& process) {
  const std::uint64_t keys = read_ledger_word(process, offsetof(trace_ledger, thread_keys));
  const std::vector<std::uint64_t> table = read_words(process.id, keys, std::size_t{2} * TRACE_KEYS);
  std::vector<std::uint64_t> destructors;
  for (std::size_t word = 0; word + 1 < table.size(); word += 2) {
    if (table[word] % 2 == 1) destructors.push_back(table[word + 1]);
  }
  return destructors;
}

bool has_ledger_overflowed(const TracedProcess& process) {
  return read_ledger_word(process, offsetof(trace_ledger, has_overflowed)) != 0;
}

}  // namespace swapgate::harness
