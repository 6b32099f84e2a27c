#include "swapgate/reports/text.hpp"

#include <algorithm>

#include "json_text.hpp"

namespace swapgate::reports {

std::string clipped(std::string_view bytes, std::size_t limit) {
  if (bytes.size() <= limit) return printable(bytes);
  return printable(bytes.substr(0, limit / 2)) + "\n[" + std::to_string(bytes.size() - limit) +
         " bytes are left out]\n" + printable(bytes.substr(bytes.size() - (limit / 2)));
}

std::string printable(std::string_view bytes) {
  const bool is_ascii = std::ranges::all_of(bytes, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
  std::string text(bytes);
  if (!is_ascii) text = Json::parse(json_text(text)).get<std::string>();  // Replaces what is not UTF-8.
  for (char& byte : text) {
    if (static_cast<unsigned char>(byte) < ' ' && byte != '\n' && byte != '\t') byte = '?';
  }
  for (const std::string_view forbidden_in_xml : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = text.find(forbidden_in_xml, at)) != std::string::npos;) text.replace(at, 3, "???");
  }
  return text;
}

std::string continued(std::string_view text, std::string_view margin) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    lines.append(text.substr(0, end + 1)).append(margin);
  return lines.append(text);
}

}  // namespace swapgate::reports
