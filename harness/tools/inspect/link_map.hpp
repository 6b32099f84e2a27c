// Finds libraries and symbols as glibc's loader or Windows' would, from the files alone.
#pragma once

#include <deque>
#include <map>

#include "tools/inspect/library_file.hpp"

namespace swapgate::harness {

// The libraries that a process would have once it has loaded the module.
class LinkMap {
 public:
  // One loaded file.
  struct Library {
    const LibraryFile* file;
    const Library* needed_by = nullptr;
    Path origin;
    bool is_hosts = false;  // It is loaded before the module.
  };
  // A needed library that cannot be loaded.
  struct Missing {
    std::string name;
    const Library* needed_by;
    std::string flaw;  // Of a file that was found and is unusable.
  };

  // With no host, one that has only the C library.
  LinkMap(const LibraryFile& module, const LibraryFile* host);

  // In the order in which symbols are looked up.
  [[nodiscard]] const std::deque<Library>& libraries() const { return libraries_; }
  [[nodiscard]] const std::vector<Missing>& missing() const { return missing_; }
  [[nodiscard]] const Library* named(const std::string& name) const;
  // The first that defines a symbol as this reference wants it, leaving out `skipped`.
  [[nodiscard]] const Library* definer_of(std::string_view name, const DynamicSymbol& reference,
                                          const LibraryFile* skipped = nullptr) const;

 private:
  [[nodiscard]] bool is_windows() const { return module_.facts().format == ImageFormat::pe; }
  // Windows ignores the case of a name.
  [[nodiscard]] std::string key_for(const std::string& name) const;
  void add(Library library);
  void add_dependencies(std::size_t first);
  void load(const std::string& name, const Library* needed_by);
  [[nodiscard]] std::vector<Path> candidates_for(const std::string& name, const Library* needed_by) const;

  const LibraryFile& module_;
  const Library* host_ = nullptr;
  std::deque<LibraryFile> files_;
  std::deque<Library> libraries_;
  std::map<std::string, const Library*> names_;
  std::vector<Missing> missing_;
};

}  // namespace swapgate::harness
