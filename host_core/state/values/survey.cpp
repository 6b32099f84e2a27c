// Walks a live value for its pointers and its deep containers, and copies nothing.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "stream.hpp"
#include "values.hpp"

namespace swapgate::values {
namespace {

bool is_all_zero(const void* value, std::size_t size) {
  const auto* bytes = static_cast<const std::byte*>(value);
  return std::all_of(bytes, bytes + size, [](std::byte each) { return each == std::byte{}; });
}

class Survey {
 public:
  using Place = const std::string*;
  struct Deep {
    const Layout* layout;
    const std::byte* value;
    Place place;
  };

  Survey(const Description& description, bool enters_containers)
      : description_(description), enters_containers_(enters_containers) {}

  void walk(const void* value) {
    const Layout& root = description_.layouts[0];
    visit_values(root, value, 1, &root.shape->name);
    for (std::size_t next = 0; next < deep.size(); ++next) visit_container(Deep(deep[next]));
  }

  // Is told of each pointer, watcher and handle.
  std::function<void(const void* address, Place place, bool is_null)> on_pointer;
  // Is told of each plain pointer, in place of `on_pointer`.
  std::function<void(const void*& pointer, Place place)> on_plain_pointer;
  // Is told of the memory of each container's elements.
  std::function<void(const Layout& element, const void* first, std::uint64_t count)> on_block;
  std::vector<Deep> deep;  // Each comes after those that it lies in.

 private:
  void visit_values(const Layout& layout, const void* first, std::uint64_t count, Place place) {
    if (layout.is_dense || layout.parts.empty()) return;
    for (const auto* value = static_cast<const std::byte*>(first); count > 0; --count, value += layout.shape->size) {
      for (const Part& part : layout.parts) {
        const Place inner = part.place != nullptr ? part.place : place;
        if (part.kind == Part::Kind::values) visit_values(*part.layout, value + part.offset, part.count, inner);
        if (part.kind >= Part::Kind::own) visit_own({part.layout, value + part.offset, inner});
      }
    }
  }

  void visit_own(const Deep& own) {
    const Shape& shape = *own.layout->shape;
    if (on_plain_pointer && shape.kind == SWG_POINTER) {
      const void* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), own.value, sizeof pointer);
      on_plain_pointer(pointer, own.place);
      return void(std::memcpy(const_cast<std::byte*>(own.value), static_cast<void*>(&pointer), sizeof pointer));
    }
    if (on_pointer && (shape.kind == SWG_POINTER || shape.kind == SWG_HANDLE))
      return on_pointer(own.value, own.place, is_all_zero(own.value, shape.size));
    if (on_pointer && shape.kind == SWG_WEAK) return on_pointer(own.value, own.place, view_of(own).count == 0);
    if (!facts_of(shape.kind).is_container || !enters_containers_) return;
    if (depth_ == depth_limit) return deep.push_back(own);
    ++depth_;
    visit_container(own);
    --depth_;
  }

  void visit_container(const Deep& container) {
    const Shape& shape = *container.layout->shape;
    const swg_view view = view_of(container);
    const auto visit = [&](ShapeIndex part, const void* first, std::uint64_t count) {
      const std::uint64_t room =
          shape.kind == SWG_SEQUENCE && first == view.data ? std::max(count, view.capacity) : count;
      if (on_block && shape.kind != SWG_CHOICE) on_block(description_.layouts[part], first, room);
      visit_values(description_.layouts[part], first, count, container.place);
    };
    if (container.layout->access.list != nullptr) {
      const std::size_t width = shape.kind == SWG_KEYED ? shape.members.size() : 1;
      std::vector<const void*> addresses(view.count * width);
      container.layout->access.list(container.value, addresses.data());
      for (std::size_t index = 0; index < addresses.size(); ++index)
        visit(shape.kind == SWG_KEYED ? shape.members[index % width].shape : shape.element, addresses[index], 1);
    } else if (shape.kind == SWG_SEQUENCE) {
      visit(shape.element, view.data, view.count);
    } else if (view.count - 1 < shape.members.size() && (shape.kind != SWG_SHARED || met_.insert(view.owners).second)) {
      visit(shape.members[view.count - 1].shape, view.data, 1);
    }
  }

  static swg_view view_of(const Deep& container) {
    swg_view view{};
    container.layout->access.view(container.value, &view);
    return view;
  }

  const Description& description_;
  bool enters_containers_;
  int depth_ = 0;
  std::unordered_set<const void*> met_;
};

constexpr char inner_pointer_mark = 0;

void cut(const Survey::Deep& container) {
  const swg_access& access = container.layout->access;
  auto* value = const_cast<std::byte*>(container.value);
  if (container.layout->shape->kind == SWG_KEYED) {
    access.commit(value, access.stage(nullptr, 0, nullptr), 0);
  } else {
    access.make(value, 0, 0);
  }
}

}  // namespace

// Most lie in the value itself, and then nothing else is walked. One that has moved is told by its member alone.
std::vector<std::string> still_null(const Description& description, const void* value,
                                    std::span<const LostPointer> lost) {
  std::map<const void*, Survey::Place> unseen;
  std::set<std::string> names;
  for (const LostPointer& pointer : lost) {
    if (pointer.address != nullptr) unseen.emplace(pointer.address, pointer.place);
    if (pointer.address == nullptr) names.insert(*pointer.place);
  }
  std::set<Survey::Place> with_null;
  for (const bool enters_containers : {false, true}) {
    if (unseen.empty()) break;
    Survey survey(description, enters_containers);
    survey.on_pointer = [&](const void* address, Survey::Place place, bool is_null) {
      if (is_null) with_null.insert(place);
      if (unseen.erase(address) > 0 && is_null) names.insert(*place);
    };
    survey.walk(value);
  }
  for (const auto& [address, place] : unseen) {
    if (with_null.contains(place)) names.insert(*place);
  }
  return {names.begin(), names.end()};
}

std::vector<os::AddressRange> plain_blocks(const Description& description, const void* value) {
  std::vector<os::AddressRange> blocks;
  Survey survey(description, true);
  survey.on_block = [&](const Layout& element, const void* first, std::uint64_t count) {
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    if (!element.hides_parts) blocks.push_back({begin, begin + (count * element.shape->size)});
  };
  survey.walk(value);
  return blocks;
}

bool mark_inner_pointers(const Description& description, void* fresh) {
  std::map<std::uintptr_t, std::uintptr_t> begin_by_end;
  Survey blocks(description, true);
  blocks.on_block = [&](const Layout& element, const void* first, std::uint64_t count) {
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    if (count > 0) begin_by_end.emplace(begin + (count * element.shape->size), begin);
  };
  blocks.walk(fresh);
  bool has_marked = false;
  Survey pointers(description, true);
  pointers.on_plain_pointer = [&](const void*& pointer, Survey::Place) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    const auto block = begin_by_end.upper_bound(address);
    if (block == begin_by_end.end() || address < block->second) return;
    pointer = &inner_pointer_mark;
    has_marked = true;
  };
  pointers.walk(fresh);
  return has_marked;
}

const std::string* clear_marked_pointers(const Description& description, void* value) {
  Survey::Place marked = nullptr;
  Survey survey(description, true);
  survey.on_plain_pointer = [&](const void*& pointer, Survey::Place place) {
    if (pointer != &inner_pointer_mark) return;
    pointer = nullptr;
    marked = place;
  };
  survey.walk(value);
  return marked;
}

void dismantle(const Description& description, void* value) {
  if (!description.is_recursive) return;
  Survey survey(description, true);
  survey.walk(value);
  for (std::size_t index = survey.deep.size(); index-- > 0;) cut(survey.deep[index]);
}

}  // namespace swapgate::values
