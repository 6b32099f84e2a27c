#pragma once

#include <map>

#include "subjects/engine/generations.hpp"

namespace swapgate::harness {

// Finds the copies that an engine has made of one run's generations, by their stamps.
class CopyFinder {
 public:
  CopyFinder(Path module, GenerationStamp of_run);
  CopyFinder(const CopyFinder&) = delete;
  CopyFinder& operator=(const CopyFinder&) = delete;
  ~CopyFinder() { remove_all(); }

  // Its folder is searched from now on.
  void note_loaded(const Path& file);
  std::set<Path> find();
  // They hold only what Swapgate made, and an engine might load a faulty one at its next start.
  void remove_all();

 private:
  enum class Content : std::uint8_t { too_short, copy, other };

  [[nodiscard]] Content content_of(const Path& file) const;

  Path module_;
  GenerationStamp of_run_;
  std::map<Path, std::map<std::string, Content>> folders_;  // With what they held at the last search.
};

}  // namespace swapgate::harness
