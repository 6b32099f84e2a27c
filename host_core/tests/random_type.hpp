// Types that are made while the test runs, and their values in memory, described through the C ABI.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "swapgate/schema.h"

namespace swapgate::testing {

// A type is a tree, but for its pointers, which all point at the records that are marked as targets.
struct RandomType {
  swg_kind kind = SWG_I32;
  std::string name;      // Of the member or alternative that has this type.
  std::string old_name;  // If a rename of that member is declared.
  std::vector<RandomType> parts;
  std::map<std::string, int> enumerators;
  std::uint64_t count = 0;  // Of an array.
  bool is_target = false;
};

// A value as the plain model has it.
struct ModelValue {
  double number = 0;
  std::string name;  // Of an enumerator, or of the alternative that is held.
  int id = 0;        // Of a target, or of the one that is pointed at.
  std::vector<ModelValue> parts;

  bool operator==(const ModelValue&) const = default;
};

inline constexpr double fresh_number = 42;

// One value of a type in memory, with the tables that describe it.
class LiveValue {
 public:
  // It starts with each number at `fresh_number`, each enum at its first name, and each container empty.
  explicit LiveValue(const RandomType& type);
  LiveValue(const LiveValue&) = delete;
  LiveValue& operator=(const LiveValue&) = delete;
  ~LiveValue();

  void set(const ModelValue& value);
  // The ids of targets are not in memory, so they are taken from `like`, as far as that has the same form.
  ModelValue get(const ModelValue& like);

  [[nodiscard]] const swg_shape& shape() const;
  void* data() { return bytes_.data(); }

  struct Node;

 private:
  const Node* describe(const RandomType& type);
  void set(const Node& node, const ModelValue& value, std::byte* at);
  void get(const Node& node, const ModelValue& like, std::byte* at, ModelValue& value);

  std::vector<std::unique_ptr<Node>> nodes_;
  std::deque<std::vector<std::byte>> heap_;
  std::vector<std::byte> bytes_;
  std::map<int, std::byte*> targets_;
  std::vector<std::pair<std::byte*, int>> pointers_to_set_;
  std::vector<std::pair<std::byte*, int*>> pointers_to_get_;
};

}  // namespace swapgate::testing
