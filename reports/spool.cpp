#include "spool.hpp"

#include <concepts>
#include <cstring>
#include <istream>
#include <ostream>
#include <type_traits>

namespace swapgate::reports {
namespace {

template <class Value, class Kind>
concept Either = std::same_as<std::remove_const_t<Value>, Kind>;

// These hand each member to a packer or an unpacker. A new member does not compile until it is listed.
void each_member(Either<Finding> auto& finding, auto& coder) {
  auto& [rule, severity, message, excuse, name, before, after, source, cure, library, cause, summary, harm, symptom,
         amount, tolerance] = finding;
  auto& [file, line] = source;
  coder(rule, severity, message, excuse, name, before, after, file, line, cure, library, cause, summary, harm, symptom,
        amount, tolerance);
}

void each_member(Either<StoryLine> auto& line, auto& coder) {
  auto& [generation, what, outcome, is_violation] = line;
  coder(generation, what, outcome, is_violation);
}

void each_member(Either<FieldChange> auto& change, auto& coder) {
  auto& [field, before, after, expected, is_first_wrong] = change;
  coder(field, before, after, expected, is_first_wrong);
}

void each_member(Either<CaseResult> auto& result, auto& coder) {
  auto& [id, verdict, findings, reason, checked, tallies, replay, seconds, is_required, preset, needs, changes, story,
         state_change, log] = result;
  coder(id, verdict, findings, reason, checked, tallies, replay, seconds, is_required, preset, needs, changes, story,
        state_change, log);
}

// Numbers are copied as they are. A text or a list follows its length.
class Packer {
 public:
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

 private:
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }

  void put(const std::pair<const std::string, std::uint64_t>& tally) { (*this)(tally.first, tally.second); }

  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else {
      each_member(value, *this);
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Value>
  Value next() {
    Value value{};
    get(value);
    return value;
  }

  void get(std::string& text) { text = take(next<std::size_t>()); }

  void get(std::set<std::string>& texts) {
    texts.clear();
    for (auto left = next<std::size_t>(); left > 0; --left) texts.insert(texts.end(), next<std::string>());
  }

  void get(std::map<std::string, std::uint64_t>& tallies) {
    tallies.clear();
    for (auto left = next<std::size_t>(); left > 0; --left) get(tallies[next<std::string>()]);
  }

  template <class Element>
  void get(std::vector<Element>& list) {
    list.resize(next<std::size_t>());
    for (Element& element : list) get(element);
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      const std::string_view bytes = take(sizeof value);
      std::memcpy(&value, bytes.data(), bytes.size());
    } else {
      each_member(value, *this);
    }
  }

  std::string_view rest_;
};

}  // namespace

void write_spooled(std::ostream& out, const CaseResult& result) {
  Packer packer;
  packer(result);
  const auto size = static_cast<std::streamsize>(packer.bytes.size());
  out.write(reinterpret_cast<const char*>(&size), sizeof size).write(packer.bytes.data(), size);
}

void read_spooled(std::istream& in, CaseResult& result) {
  std::streamsize size = 0;
  in.read(reinterpret_cast<char*>(&size), sizeof size);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  in.read(bytes.data(), size);
  Unpacker unpacker(bytes);
  unpacker(result);
}

}  // namespace swapgate::reports
