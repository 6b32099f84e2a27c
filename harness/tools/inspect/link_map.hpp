// Finds libraries and symbols as glibc's loader would, from the files alone.
#pragma once

#include <deque>
#include <map>

#include "tools/inspect/library_file.hpp"

namespace swapgate::harness {

class LinkMap {
 public:
  struct Entry {
    const LibraryFile* file;
    const Entry* needed_by = nullptr;
    Path origin;
    bool is_hosts = false;  // It is loaded before the module.
  };
  struct Missing {
    std::string name;
    const Entry* needed_by;
    std::string flaw;  // Of a file that was found and is unusable.
  };

  // With no host, one that has only the C library.
  LinkMap(const LibraryFile& module, const LibraryFile* host);

  // In the order in which symbols are looked up.
  [[nodiscard]] const std::deque<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<Missing>& missing() const { return missing_; }
  [[nodiscard]] const Entry* named(const std::string& name) const;
  // The first that defines a symbol as this reference wants it, leaving out `skipped`.
  [[nodiscard]] const Entry* definer_of(std::string_view name, const DynamicSymbol& reference,
                                        const LibraryFile* skipped = nullptr) const;

 private:
  void add(Entry entry);
  void add_dependencies(std::size_t first);
  void load(const std::string& name, const Entry* needed_by, bool is_hosts);
  [[nodiscard]] std::vector<Path> candidates_for(const std::string& name, const Entry* needed_by) const;

  const Entry* host_ = nullptr;
  std::deque<LibraryFile> files_;
  std::deque<Entry> entries_;
  std::map<std::string, const Entry*> names_;
  std::vector<Missing> missing_;
};

}  // namespace swapgate::harness
