// Values as bytes, for another process of the same program. A type that is not plain data lists its members:
//
//   void pack_with(auto& packer) { packer(name, size); }
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "support/os/file.hpp"

namespace swapgate {

// Goes over a value in one order, either to write it or to read it.
class Packer {
 public:
  Packer() = default;
  explicit Packer(std::string_view packed) : unread_(packed), reads_(true) {}

  void operator()(auto&... values) { (pass(values), ...); }

  [[nodiscard]] const std::string& written() const { return written_; }
  [[nodiscard]] bool has_read_all() const { return !is_short_ && unread_.empty(); }

 private:
  template <class Value>
  void pass(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      pass_bytes(&value, sizeof value);
    } else {
      value.pack_with(*this);
    }
  }

  void pass(std::string& text) {
    pass_size(text);
    pass_bytes(text.data(), text.size());
  }

  void pass(os::Path& path) {
    std::string text = os::text_of(path);
    pass(text);
    path = os::path_of(text);
  }

  template <class Item>
  void pass(std::vector<Item>& items) {
    pass_size(items);
    for (Item& item : items) pass(item);
  }

  void pass_size(auto& list) {
    std::size_t size = list.size();
    pass(size);
    is_short_ |= reads_ && size > unread_.size();
    list.resize(is_short_ ? 0 : size);
  }

  void pass_bytes(void* bytes, std::size_t size) {
    is_short_ |= reads_ && size > unread_.size();
    if (!reads_) {
      written_.append(static_cast<const char*>(bytes), size);
    } else if (!is_short_) {
      unread_.remove_prefix(unread_.copy(static_cast<char*>(bytes), size));
    }
  }

  std::string written_;
  std::string_view unread_;
  bool reads_ = false;
  bool is_short_ = false;
};

template <class Value>
std::string pack(Value value) {
  Packer packer;
  packer(value);
  return packer.written();
}

template <class Value>
Result<Value> unpack(std::string_view packed) {
  Value value{};
  Packer packer(packed);
  packer(value);
  if (!packer.has_read_all()) return fail(Failure::damaged, "what this process was told at its start is damaged");
  return value;
}

}  // namespace swapgate
