// Published generations. Any number of processes may share a store.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "image/image.hpp"
#include "support/os/file.hpp"

namespace swapgate {

// Protects a generation from collection. Ends with this object or with its process.
using Lease = os::ProcessLock;

// A published module.
struct Generation {
  GenerationId id = 0;
  os::Path path;
  std::string digest;  // Of the module's bytes.
  std::string manifest;
  ImageFacts image;
  Lease lease;
  std::map<std::string, std::string> companions;  // The digest of each other file that its host reads.
  std::map<std::string, std::string> libraries;   // The same, for its own shared libraries alone.
  std::map<os::Path, os::FileStatus> statuses;    // Of all its files, when it was published.

  // Equal only for the same code.
  [[nodiscard]] std::string code_digest() const;
};
using GenerationRef = std::shared_ptr<const Generation>;

// A folder of generations.
class Store {
 public:
  static constexpr std::size_t file_limit_bytes = std::size_t{2} << 30U;

  // Creates it if need be. Refuses a folder that holds anything else.
  static Result<Store> open(const os::Path& root);

  // Copies a module, its separate symbols and its own libraries, checks the copy against the host, and renames it into
  // place. `once_it_fits` is called right after that check, before the symbols are copied and read.
  [[nodiscard]] Result<GenerationRef> publish(const os::Path& artifact, const ImageFacts& host,
                                              const std::function<void()>& once_it_fits = {}) const;
  // Fails if a generation's module, manifest or companion differs from what was read when it was published. It
  // is the one time that they are read back, so it must come before any host plays them.
  [[nodiscard]] static Result<> verify(const Generation& generation);
  // The same, but reads the files only if their statuses have changed. So it may miss a change, and is for rehearsals.
  [[nodiscard]] static Result<> verify_quickly(const Generation& generation);
  // For a debugger or another tool. Fails if the generation is gone.
  [[nodiscard]] Result<Lease> lease(GenerationId id) const;
  // Removes every generation that has no lease, and whatever a dead publisher left.
  [[nodiscard]] Result<> collect() const;

 private:
  struct Reservation {
    GenerationId id;
    Lease lease;
  };

  explicit Store(os::Path root) : root_(std::move(root)) {}
  [[nodiscard]] Result<os::ProcessLock> lock() const;
  [[nodiscard]] Result<Reservation> reserve() const;
  [[nodiscard]] Result<Lease> add_lease(GenerationId id) const;
  [[nodiscard]] Result<std::set<GenerationId>> sweep_leases() const;

  os::Path root_;
};

}  // namespace swapgate
