#include "random_type.hpp"

#include <algorithm>
#include <cstring>

namespace swapgate::testing {

struct LiveValue::Node {
  const RandomType* type;
  std::deque<std::vector<std::byte>>* heap;
  swg_shape shape{};
  std::vector<const Node*> parts;
  std::vector<swg_member> members;
  std::vector<swg_enumerator> enumerators;
  std::vector<swg_change> changes;
};

namespace {

using Node = LiveValue::Node;

constexpr char target_identity = 0;

// Any container. Nothing here is aligned, so all is read and written through memcpy.
struct Container {
  const Node* node;
  std::byte* data;
  std::uint64_t count;
};

template <class T>
T load(const void* at) {
  T value;
  std::memcpy(static_cast<void*>(&value), at, sizeof value);
  return value;
}

template <class T>
void store(void* at, T value) {
  std::memcpy(at, static_cast<const void*>(&value), sizeof value);
}

template <class Visit>
auto with_number_type(swg_kind kind, Visit visit) {
  switch (kind) {
    case SWG_I8: return visit(std::int8_t());  // NOLINT(bugprone-branch-clone): the types differ.
    case SWG_U16: return visit(std::uint16_t());
    case SWG_I64: return visit(std::int64_t());
    case SWG_F32: return visit(float());
    case SWG_F64: return visit(double());
    default: return visit(std::int32_t());
  }
}

void store_number(swg_kind kind, void* at, double number) {
  with_number_type(kind, [&]<class T>(T) { store(at, static_cast<T>(number)); });
}

bool is_container(swg_kind kind) { return kind == SWG_SEQUENCE || kind == SWG_CHOICE || kind == SWG_OWNER; }

void make_fresh(const Node& node, std::byte* at) {
  const swg_kind kind = node.shape.kind;
  if (kind <= SWG_F64) store_number(kind, at, fresh_number);
  if (kind == SWG_ENUM) store(at, node.type->enumerators.begin()->second);
  if (is_container(kind)) store(at, Container{&node, nullptr, 0});
  for (std::size_t index = 0; kind == SWG_RECORD && index < node.parts.size(); ++index)
    make_fresh(*node.parts[index], at + node.members[index].offset);
  for (std::size_t index = 0; kind == SWG_ARRAY && index < node.shape.count; ++index)
    make_fresh(*node.parts[0], at + (index * node.parts[0]->shape.size));
}

void view_container(const void* value, swg_view* view) {
  view->data = load<Container>(value).data;
  view->count = load<Container>(value).count;
}

void* make_container(void* value, std::uint64_t count, std::uint64_t) {
  const Node& node = *load<Container>(value).node;
  const bool is_sequence = node.shape.kind == SWG_SEQUENCE;
  const Node& part = *node.parts[is_sequence || count == 0 ? 0 : count - 1];
  const std::uint64_t length = is_sequence ? count : std::min<std::uint64_t>(count, 1);
  std::byte* data = node.heap->emplace_back(length * part.shape.size).data();
  for (std::uint64_t index = 0; index < length; ++index) make_fresh(part, data + (index * part.shape.size));
  store(value, Container{&node, data, count});
  return data;
}

constexpr swg_access container_access{.view = view_container, .make = make_container};
constexpr swg_shape enum_number{.struct_size = sizeof(swg_shape), .kind = SWG_I32, .size = 4};

// Each part of a value, with its place.
std::vector<std::pair<const Node*, std::byte*>> parts_in(const Node& node, std::byte* at) {
  std::vector<std::pair<const Node*, std::byte*>> parts;
  const swg_kind kind = node.shape.kind;
  for (std::size_t index = 0; kind == SWG_RECORD && index < node.parts.size(); ++index)
    parts.emplace_back(node.parts[index], at + node.members[index].offset);
  const Container held = is_container(kind) ? load<Container>(at) : Container{&node, at, node.shape.count};
  for (std::size_t index = 0; (kind == SWG_ARRAY || kind == SWG_SEQUENCE) && index < held.count; ++index)
    parts.emplace_back(node.parts[0], held.data + (index * node.parts[0]->shape.size));
  if ((kind == SWG_CHOICE || kind == SWG_OWNER) && held.count > 0)
    parts.emplace_back(node.parts[held.count - 1], held.data);
  return parts;
}

}  // namespace

LiveValue::LiveValue(const RandomType& type) {
  const Node* root = describe(type);
  bytes_.resize(root->shape.size);
  make_fresh(*root, bytes_.data());
}

LiveValue::~LiveValue() = default;

const swg_shape& LiveValue::shape() const { return nodes_.front()->shape; }

const LiveValue::Node* LiveValue::describe(const RandomType& type) {
  Node& node = *nodes_.emplace_back(std::make_unique<Node>(Node{&type, &heap_}));
  swg_shape& shape = node.shape;
  shape = {.struct_size = sizeof(swg_shape), .kind = type.kind, .name = "type", .count = type.count};
  for (const RandomType& part : type.parts) {
    node.parts.push_back(describe(part));
    node.members.push_back({part.name.c_str(), &node.parts.back()->shape, type.kind == SWG_RECORD ? shape.size : 0});
    if (!part.old_name.empty()) node.changes.push_back({SWG_RENAMED, part.old_name.c_str(), shape.size});
    shape.size += node.parts.back()->shape.size + (part.name.size() % 2);  // With some padding.
  }
  for (const auto& [name, value] : type.enumerators) node.enumerators.push_back({name.c_str(), value});
  if (type.kind == SWG_ARRAY || type.kind == SWG_SEQUENCE) {
    shape.element = node.members[0].shape;
    node.members.clear();
  }
  if (type.kind == SWG_RECORD) shape.size += shape.size == 0 ? 1 : 0;
  if (type.kind <= SWG_ENUM) shape.size = with_number_type(type.kind, [](auto number) { return sizeof number; });
  if (type.kind == SWG_ENUM) shape.element = &enum_number;
  if (type.kind == SWG_ARRAY) shape.size = type.count * shape.element->size;
  if (type.kind == SWG_POINTER) shape.size = sizeof(void*);
  if (is_container(type.kind)) shape.size = sizeof(Container);
  shape.target = type.kind == SWG_POINTER ? &target_identity : nullptr;
  shape.identity = type.is_target ? &target_identity : nullptr;
  shape.access = &container_access;
  shape.member_count = static_cast<std::uint32_t>(node.members.size());
  shape.members = node.members.data();
  shape.enumerator_count = static_cast<std::uint32_t>(node.enumerators.size());
  shape.enumerators = node.enumerators.data();
  shape.change_count = static_cast<std::uint32_t>(node.changes.size());
  shape.changes = node.changes.data();
  return &node;
}

void LiveValue::set(const ModelValue& value) {
  set(*nodes_.front(), value, bytes_.data());
  for (const auto& [at, id] : pointers_to_set_) store(at, id != 0 ? targets_.at(id) : nullptr);
}

void LiveValue::set(const Node& node, const ModelValue& value, std::byte* at) {
  const RandomType& type = *node.type;
  if (type.kind <= SWG_F64) store_number(type.kind, at, value.number);
  if (type.kind == SWG_ENUM) store(at, type.enumerators.at(value.name));
  if (type.kind == SWG_POINTER) pointers_to_set_.emplace_back(at, value.id);
  if (type.is_target) targets_[value.id] = at;
  if (type.kind == SWG_SEQUENCE) make_container(at, value.parts.size(), 0);
  if ((type.kind == SWG_CHOICE || type.kind == SWG_OWNER) && !value.parts.empty()) {
    const auto held = std::ranges::find(type.parts, value.name, &RandomType::name);
    make_container(at, static_cast<std::uint64_t>(held - type.parts.begin()) + 1, 0);
  }
  for (std::size_t index = 0; const auto& [part, place] : parts_in(node, at)) set(*part, value.parts[index++], place);
}

ModelValue LiveValue::get(const ModelValue& like) {
  ModelValue value;
  get(*nodes_.front(), like, bytes_.data(), value);
  for (const auto& [at, id] : pointers_to_get_) {
    const auto* address = load<const std::byte*>(at);
    const auto target = std::ranges::find(targets_, address, [](const auto& each) { return each.second; });
    if (address != nullptr) *id = target != targets_.end() ? target->first : -1;
  }
  return value;
}

void LiveValue::get(const Node& node, const ModelValue& like, std::byte* at, ModelValue& value) {
  const RandomType& type = *node.type;
  if (type.kind <= SWG_F64)
    value.number = with_number_type(type.kind, [&]<class T>(T) { return static_cast<double>(load<T>(at)); });
  for (const auto& [name, number] : type.enumerators) {
    if (number == load<std::int32_t>(at)) value.name = name;
  }
  if (type.kind == SWG_POINTER) pointers_to_get_.emplace_back(at, &value.id);
  if (type.is_target && like.id != 0) targets_[value.id = like.id] = at;
  const auto parts = parts_in(node, at);
  if ((type.kind == SWG_CHOICE || type.kind == SWG_OWNER) && !parts.empty()) value.name = parts[0].first->type->name;
  value.parts.resize(parts.size());
  for (std::size_t index = 0; index < parts.size(); ++index)
    get(*parts[index].first, index < like.parts.size() ? like.parts[index] : ModelValue(), parts[index].second,
        value.parts[index]);
}

}  // namespace swapgate::testing
