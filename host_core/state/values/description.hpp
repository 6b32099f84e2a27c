// The types of a loaded module's value: their shapes, and how to get at one in memory.
#pragma once

#include <memory>
#include <optional>

#include "state/shapes.hpp"

namespace swapgate::values {

struct Layout;

// Numbers the types that pointers point at.
using TargetIndex = std::uint32_t;

// A pointer to `target` may point at this offset in a value.
struct View {
  TargetIndex target = 0;
  std::uint64_t offset = 0;
};

// One step of a walk through a value. Plain members that follow each other are one.
struct Part {
  enum class Kind : std::uint8_t {
    bytes,   // `count` of them.
    values,  // `count` of `layout`.
    bits,    // The bit-field `member` of the record at the offset.
    own,     // What the kind of `layout` calls for.
    // These two are cases of `own` that are worth a short way.
    pointer,
    dense_sequence,  // Of elements that are just their `count` bytes.
  };

  Kind kind = Kind::bytes;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  const Layout* layout = nullptr;
  const std::string* place = nullptr;  // The innermost member that it lies in, if that is known here.
  const Member* member = nullptr;
};

// A 64-bit integer, which might hide an address.
struct WideInteger {
  std::uint64_t offset = 0;
  const std::string* place = nullptr;
};

// As swg_change.
struct Change {
  std::uint32_t what = 0;
  std::string old_name;
  std::uint64_t offset = 0;
  ShapeIndex coder = 0;
};

// What goes with one shape, while its module is loaded.
struct Layout {
  const Shape* shape = nullptr;
  ShapeIndex index = 0;
  swg_access access{};
  TargetIndex target = 0;   // Of a pointer or an owner.
  std::vector<View> views;  // Of itself, and of its bases.
  std::vector<Change> changes;
  std::vector<std::string> places;  // "Type.member", for each member of a record.

  std::vector<Part> parts;
  std::vector<WideInteger> wide_integers;
  bool is_dense = false;      // In a checkpoint it is just its bytes.
  bool holds_target = false;  // It is one, or has one directly in it.
  bool hides_parts = false;   // An object may lie directly in it, and have no number.

  [[nodiscard]] std::optional<std::uint64_t> offset_of(TargetIndex wanted) const {
    for (const View& view : views) {
      if (view.target == wanted) return view.offset;
    }
    return std::nullopt;
  }
};

// A type that pointers point at.
struct Target {
  bool has_plain_pointers = false;
  bool can_be_gone = false;  // The state may own such objects, so it may have owned one that was freed.
};

// The types that the debug info has for a module's partial shapes. Such a type's `count` is the address of its anchor
// in the file, and a type that cannot cross is omitted, with a name that says what it is.
struct DebugTypes {
  Shapes shapes;  // Empty if there is no debug info.
  std::uintptr_t image_begin = 0;
};

class Description {
 public:
  // Fails if the tables are wrong. `root` stays valid while the result lives.
  static Result<std::shared_ptr<const Description>> read(const swg_shape& root, const DebugTypes& debug);

  Shapes shapes;
  std::vector<std::byte> encoded_shapes;
  std::vector<Layout> layouts;  // One for each shape.
  std::vector<Target> targets;
  std::optional<Error> flaw;  // Why no such value can be saved.
  bool is_vacant = false;     // All of it crosses as numbered objects.
  bool is_recursive = false;
  bool needs_freed_memory = false;  // A pointer may outlive its object.

 private:
  void lay_out();
  void lay_out(Layout& layout, std::vector<bool>& is_done);
};

// Adds to the partial shapes what the debug info has, and returns the first flaw. `anchors` has one for each shape.
std::optional<Error> complete(Shapes& shapes, std::span<const void* const> anchors, const DebugTypes& debug);

}  // namespace swapgate::values
