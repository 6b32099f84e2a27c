#include "gate/scenario/matrix.hpp"

#include <map>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t cell_limit = 1000;
constexpr std::size_t expansion_limit_bytes = std::size_t{64} << 20U;

using Bindings = std::map<std::string, const Node*>;

class Filler {
 public:
  explicit Filler(const Node& matrix) : matrix_(matrix) {}

  Node fill(const Node& node, const Bindings& bindings) {
    spend(sizeof node + node.text.size() + node.location.size());
    // A text that is nothing but a placeholder takes the value's type.
    if (const auto whole = bindings.find(lower_case(node.text)); whole != bindings.end()) {
      Node value = fill(*whole->second, {});
      value.key = node.key;
      return value;
    }
    Node filled{node.kind, node.key, node.location, bindings.empty() ? node.text : fill_text(node, bindings), {}};
    for (const Node& child : node.children) {
      if (&child != &matrix_) filled.children.push_back(fill(child, bindings));
    }
    return filled;
  }

 private:
  std::string fill_text(const Node& node, const Bindings& bindings) {
    std::string filled;
    for (std::string_view rest = node.text; !rest.empty();) {
      const std::size_t open = rest.find('{');
      filled += take_word(rest, '{');
      if (open == std::string_view::npos) break;
      const std::string placeholder = "{" + lower_case(take_word(rest, '}')) + "}";
      const auto bound = bindings.find(placeholder);
      if (bound == bindings.end() || !bound->second->is_single_value()) {
        node.reject(fmt::format("{} is not a text or a number in every cell of the matrix", placeholder));
      }
      spend(bound->second->text.size());
      filled += bound->second->text;
    }
    return filled;
  }

  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > expansion_limit_bytes) matrix_.reject("the matrix expands past the limit of 64 MiB");
  }

  const Node& matrix_;
  std::size_t spent_ = 0;
};

// Returns the value's name.
std::string bind(const Node& axis, const Node& value, Bindings& bindings) {
  const Node& name = value.kind == Node::Kind::table ? value.require("name") : value;
  if (!name.is_text_or_number()) name.reject("a value in a matrix is a text, a number or a table with a name");
  bindings["{" + axis.key + "}"] = &name;
  for (const Node& part : value.children) bindings["{" + axis.key + "." + part.key + "}"] = &part;
  return lower_case(name.text);
}

}  // namespace

void for_each_cell(const Node& document, const std::function<void(const Node&, const std::string&)>& visit) {
  const Node* matrix = document.find("matrix");
  if (matrix == nullptr) {
    visit(document, "");
    return;
  }
  std::size_t cells = 1;
  for (const Node& axis : matrix->as_table()) {
    if (axis.as_list().empty()) axis.reject(fmt::format("'{}' has no values", axis.key));
    cells *= axis.children.size();
    if (cells > cell_limit) axis.reject(fmt::format("a matrix may have {} cells", cell_limit));
  }
  Filler filler(*matrix);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    Bindings bindings;
    std::string suffix;
    std::size_t stride = cells;
    for (const Node& axis : matrix->children) {
      stride /= axis.children.size();
      suffix += "-" + bind(axis, axis.children[cell / stride % axis.children.size()], bindings);
    }
    visit(filler.fill(document, bindings), suffix);
  }
}

}  // namespace swapgate::harness
