// Spells out a saved value, for a person or a comparison.
#include <algorithm>
#include <deque>
#include <map>

#include "numbers.hpp"
#include "stream.hpp"
#include "support/digest.hpp"
#include "values.hpp"

namespace swapgate::values {
namespace {

constexpr std::uint64_t listed_numbers_limit = 256;  // More that follow each other are one leaf of bytes.
constexpr std::uint64_t folded_elements = 256;  // In one leaf. As many at the start of a sequence are never folded.
constexpr std::size_t nodes_limit = std::size_t{1} << 24U;
constexpr std::size_t no_node = SIZE_MAX;

class Lister {
 public:
  Lister(const Saved& saved, const std::function<bool(const std::string&)>& stays_folded)
      : shapes_(*saved.shapes), bytes_(saved.bytes), in_(saved.bytes), stays_folded_(stays_folded) {}

  Result<std::vector<Leaf>> list() {
    read_value(0, add_node(no_node, "", &shapes_[0].name));
    for (; !deferred_.empty() && !in_.is_spoilt(); deferred_.pop_front())
      read_container(shapes_[deferred_.front().first], deferred_.front().second);
    if (nodes_.size() > nodes_limit)
      return fail(Failure::over_limit, "the state has more than ", nodes_limit, " parts");
    if (in_.is_spoilt() || in_.left() > 0) return fail(Failure::damaged, "the checkpoint is damaged");
    name_entries();
    std::vector<Leaf> leaves;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      if (node.is_leaf && !is_in_key(index))
        leaves.push_back({path_of(index), *node.place, text_of(node), node.is_bytes, node.is_folded, node.kind});
    }
    return leaves;
  }

 private:
  using Place = const std::string*;

  struct Node {
    std::size_t parent = no_node;
    std::string label;
    Place place = nullptr;
    std::string text;
    bool is_leaf = false;
    bool is_bytes = false;
    bool is_key = false;
    bool is_folded = false;
    swg_kind kind = 0;
    swg_kind link = 0;  // If it is not 0, `word` is of a pointer or of a shared object.
    std::uint32_t word = 0;
  };
  // A value in a leaf of bytes has a position there.
  struct TargetRun {
    std::uint64_t first_number;
    std::size_t node;
    bool has_positions;
  };
  // The nodes of an entry's key end where those of its value begin.
  struct Entry {
    std::size_t node;
    std::size_t key_end;
  };

  std::size_t add_node(std::size_t parent, std::string label, Place place = nullptr) {
    if (is_folding_ && parent != no_node) return parent;
    if (nodes_.size() > nodes_limit) in_.spoil();
    nodes_.push_back({parent, std::move(label), place != nullptr ? place : nodes_[parent].place});
    return nodes_.size() - 1;
  }

  void set_text(std::size_t node, std::string text) {
    nodes_[node].text = std::move(text);
    nodes_[node].is_leaf = true;
  }

  void set_bytes(std::size_t node, std::uint64_t size) {
    const auto* bytes = reinterpret_cast<const char*>(in_.take(size));
    set_text(node, bytes != nullptr ? std::string(bytes, size) : "");
    nodes_[node].is_bytes = true;
  }

  void set_link(std::size_t node, swg_kind kind) {
    nodes_[node].is_leaf = true;
    nodes_[node].link = kind;
    nodes_[node].word = in_.word();
  }

  void add_targets(const Shape& shape, std::size_t node, std::uint64_t count, bool has_positions) {
    if (!shape.has(target_flag) || count == 0) return;
    if (!is_folding_) targets_.push_back({target_count_ + 1, node, has_positions});
    target_count_ += count;
  }

  void read_value(ShapeIndex index, std::size_t node, bool is_numbered = false) {
    const Shape& shape = shapes_[index];
    if (shape.least_bytes == 0 || in_.is_spoilt()) return;
    if (!is_numbered) add_targets(shape, node, 1, false);
    if (shape.is_padded) return void(in_.take(1));
    switch (shape.kind) {
      case SWG_RECORD: return read_record(shape, node);
      case SWG_ARRAY: return read_elements(shape.element, shape.count, node, true);
      case SWG_CODED: return read_value(shape.element, node);
      case SWG_BYTES: return set_bytes(node, shape.count);
      case SWG_POINTER:
      case SWG_WEAK: return set_link(node, shape.kind);
      case SWG_HANDLE: return set_text(node, in_.word() != 0 ? "a handle" : "no handle");
      default: break;
    }
    if (!facts_of(shape.kind).is_container) return read_number(shape, node);
    if (depth_ == depth_limit) {  // A path starts anew there, or those of a long chain would fill the memory.
      const Place place = nodes_[node].place;
      return void(deferred_.emplace_back(index, add_node(no_node, concat("(deep ", ++deep_count_, ")"), place)));
    }
    ++depth_;
    read_container(shape, node);
    --depth_;
  }

  void read_number(const Shape& shape, std::size_t node) {
    const std::byte* bytes = in_.take(shape.least_bytes);
    if (bytes == nullptr || is_folding_) return;
    const swg_kind kind = number_kind(shapes_, shape);
    nodes_[node].kind = kind;
    const auto named = std::ranges::find(shape.enumerators, load_integer(kind, bytes), &Enumerator::value);
    set_text(node, named != shape.enumerators.end() ? named->name : spell_number(kind, bytes));
  }

  void read_record(const Shape& shape, std::size_t node) {
    for (const Member& member : shape.members) {
      if (shapes_[member.shape].least_bytes == 0) continue;
      if (is_folding_) {
        read_value(member.shape, node);
        continue;
      }
      const Place place = &places_.try_emplace(&member, concat(shape.name, ".", member.name)).first->second;
      read_value(member.shape, add_node(node, "." + member.name, place));
    }
  }

  // Elements that follow each other in memory are numbered before anything in them.
  void read_elements(ShapeIndex index, std::uint64_t count, std::size_t node, bool is_run) {
    const Shape& shape = shapes_[index];
    if (shape.least_bytes == 0) return;
    if (count > in_.left()) return void(in_.spoil());
    if (is_run) add_targets(shape, node, count, true);
    if (is_run && facts_of(shape.kind).width != 0 && (shape.kind == SWG_I8 || count > listed_numbers_limit)) {
      nodes_[node].kind = shape.kind;
      return set_bytes(node, count * shape.least_bytes);
    }
    for (std::uint64_t first = 0; first < count && !in_.is_spoilt(); first += folded_elements) {
      const std::uint64_t end = std::min(count, first + folded_elements);
      const std::string label = first > 0 && may_fold() ? concat("[from ", first, "]") : "";
      if (!label.empty() && stays_folded_(path_of(node) + label)) {
        fold_elements(index, end - first, add_node(node, label), is_run);
        continue;
      }
      for (std::uint64_t position = first; position < end && !in_.is_spoilt(); ++position)
        read_value(index, add_node(node, concat("[", position, "]")), is_run);
    }
  }

  // An entry of a map gets its path only at the end.
  [[nodiscard]] bool may_fold() const { return stays_folded_ && !is_folding_ && keyed_depth_ == 0; }

  // They are read as ever, but all into one node.
  void fold_elements(ShapeIndex index, std::uint64_t count, std::size_t node, bool is_run) {
    const Node blank = nodes_[node];
    const auto bytes = bytes_.last(in_.left());
    targets_.push_back({target_count_ + 1, node, true});
    is_folding_ = true;
    for (; count > 0 && !in_.is_spoilt(); --count) read_value(index, node, is_run);
    is_folding_ = false;
    nodes_[node] = blank;
    nodes_[node].is_folded = true;
    set_text(node, std::to_string(digest_of(bytes.data(), bytes.size() - in_.left())));
  }

  void read_container(const Shape& shape, std::size_t node) {
    if (shape.kind != SWG_SEQUENCE && shape.kind != SWG_KEYED) return read_held(shape, node);
    std::uint64_t each = shape.kind == SWG_SEQUENCE ? shapes_[shape.element].least_bytes : 0;
    if (shape.kind == SWG_KEYED) {
      for (const Member& member : shape.members) each += shapes_[member.shape].least_bytes;
    }
    const std::uint32_t count = in_.count(each);
    in_.word();
    if (shape.name != "basic_string") set_text(add_node(node, ".size()"), std::to_string(count));
    if (shape.kind == SWG_SEQUENCE) return read_elements(shape.element, count, node, !shape.has(scattered_flag));
    ++keyed_depth_;
    for (std::uint32_t position = 0; each > 0 && position < count && !in_.is_spoilt(); ++position)
      read_entry(shape, add_node(node, concat("[#", position, "]")));
    --keyed_depth_;
  }

  void read_entry(const Shape& shape, std::size_t entry) {
    const std::size_t key = add_node(entry, "");
    nodes_[key].is_key = true;
    read_value(shape.members[0].shape, key);
    const std::size_t key_end = nodes_.size();
    if (!is_folding_) entries_.push_back({entry, key_end});
    if (shape.members.size() > 1) read_value(shape.members[1].shape, entry);
    if (nodes_.size() == key_end && !nodes_[entry].is_leaf) set_text(entry, "there");
  }

  void read_held(const Shape& shape, std::size_t node) {
    const std::uint32_t word = in_.word();
    if (shape.kind == SWG_SHARED && word == shared_again) return set_link(node, SWG_SHARED);
    if (word > shape.members.size()) return void(in_.spoil());
    if (word == 0) return set_text(node, "none");
    const Member& held = shape.members[word - 1];
    set_text(node, held.name == "value" ? "there" : held.name);
    if (shape.kind == SWG_SHARED) shared_.push_back(node);
    const bool is_named = held.name != "value" || shapes_[held.shape].kind != SWG_RECORD;
    read_value(held.shape, add_node(node, is_named ? "." + held.name : ""));
  }

  // By their keys, so that the order of a hash table does not count.
  void name_entries() {
    std::vector<std::string> labels;
    std::map<std::pair<std::size_t, std::string>, int> repeats;
    for (const Entry& entry : entries_) {
      std::string key;
      for (std::size_t index = entry.node + 1; index < entry.key_end; ++index) {
        const Node& part = nodes_[index];
        if (part.is_leaf)
          key += concat(key.empty() ? "" : ", ", part.is_bytes ? concat("\"", part.text, "\"") : text_of(part));
      }
      const int number = ++repeats[{nodes_[entry.node].parent, key}];
      labels.push_back(concat("[", key, number > 1 ? concat(" #", number) : "", "]"));
    }
    for (std::size_t index = 0; index < labels.size(); ++index)
      nodes_[entries_[index].node].label = std::move(labels[index]);
  }

  [[nodiscard]] bool is_in_key(std::size_t node) const {
    while (node != no_node && !nodes_[node].is_key) node = nodes_[node].parent;
    return node != no_node;
  }

  [[nodiscard]] std::string path_of(std::size_t node) const {
    std::string path;
    for (; node != no_node; node = nodes_[node].parent) path.insert(0, nodes_[node].label);
    return path.starts_with('.') ? path.substr(1) : path;
  }

  // A pointer whose object is gone comes back null, so it reads as that.
  [[nodiscard]] std::string text_of(const Node& node) const {
    if (node.link == 0) return node.text;
    if (node.word == 0 || node.word == gone) return "null";
    if (node.word > (node.link == SWG_POINTER ? target_count_ : shared_.size())) return "outside the state";
    if (node.link != SWG_POINTER) return "&" + path_of(shared_[node.word - 1]);
    const TargetRun& run = *std::prev(std::ranges::upper_bound(targets_, node.word, {}, &TargetRun::first_number));
    return concat("&", path_of(run.node), run.has_positions ? concat("[", node.word - run.first_number, "]") : "");
  }

  const Shapes& shapes_;
  std::span<const std::byte> bytes_;
  Input in_;
  const std::function<bool(const std::string&)>& stays_folded_;
  bool is_folding_ = false;
  int keyed_depth_ = 0;
  int depth_ = 0;
  std::size_t deep_count_ = 0;
  std::deque<std::pair<ShapeIndex, std::size_t>> deferred_;
  std::vector<Node> nodes_;
  std::map<const Member*, std::string> places_;
  std::vector<Entry> entries_;
  std::vector<TargetRun> targets_;
  std::uint64_t target_count_ = 0;
  std::vector<std::size_t> shared_;
};

}  // namespace

Result<std::vector<Leaf>> list(const Saved& saved, const std::function<bool(const std::string&)>& stays_folded) {
  if (saved.shapes == nullptr) return std::vector<Leaf>();
  return Lister(saved, stays_folded).list();
}

}  // namespace swapgate::values
