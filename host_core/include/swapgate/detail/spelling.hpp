// Gets the names of types, members and enumerators out of the way that the compiler spells template arguments.
#pragma once

#include <cstddef>

namespace swapgate::detail {

// A part of a string literal.
struct Text {
  const char* begin = "";
  std::size_t size = 0;

  [[nodiscard]] constexpr bool is(const char* other) const {
    return __builtin_strlen(other) == size && __builtin_memcmp(begin, other, size) == 0;
  }
};

template <class T>
consteval const char* spell_type() {
  return __PRETTY_FUNCTION__;
}

template <auto... Values>
consteval const char* spell_values() {
  return __PRETTY_FUNCTION__;
}

constexpr bool starts_with(const char* text, const char* start) {
  while (*start != '\0' && *text == *start) ++text, ++start;
  return *start == '\0';
}

// What follows the first `mark`, or null.
constexpr const char* after(const char* text, const char* mark) {
  for (; *text != '\0'; ++text) {
    if (*text == *mark && starts_with(text, mark)) return text + __builtin_strlen(mark);
  }
  return nullptr;
}

// Where an item of a list ends: at a comma, or at a bracket that it did not open.
constexpr const char* end_of_item(const char* text) {
  for (int depth = 0; *text != '\0'; ++text) {
    const char letter = *text;
    if (letter == '<' || letter == '(' || letter == '{' || letter == '[') ++depth;
    if (letter == '>' || letter == ')' || letter == '}' || letter == ']') --depth;
    if (depth < 0 || (depth == 0 && letter == ',')) break;
  }
  return text;
}

constexpr bool is_in_a_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '$' || static_cast<unsigned char>(letter) > 127;
}

constexpr Text last_word(const char* begin, const char* end) {
  while (end != begin && end[-1] == ' ') --end;
  const char* word = end;
  while (word != begin && is_in_a_name(word[-1])) --word;
  return {word, static_cast<std::size_t>(end - word)};
}

// The names of a class's members, in order. Each follows the next `mark` in the text.
struct Names {
  const char* text = nullptr;  // Null if they are not known.
  const char* mark = ",";

  constexpr Text take() {
    const char* start = after(text, mark);
    text = end_of_item(start);
    return last_word(start, text);
  }
  [[nodiscard]] constexpr Text at(std::size_t index) const {
    if (text == nullptr) return {};
    Names rest = *this;
    for (; index > 0; --index) rest.take();
    return rest.take();
  }
};

// These three take what spell_type gave.

constexpr Text type_name(const char* spelling) {
  const char* begin = after(spelling, "T = ");
  return {begin, __builtin_strlen(begin) - 1};
}

// Such as "vector". It is empty unless the type is of the standard library.
constexpr Text standard_name(const char* spelling) {
  const char* begin = after(spelling, "T = ");
  if (!starts_with(begin, "std::")) return {};
  const char* end = begin;
  while (*end != '<' && *end != ']') ++end;
  return last_word(begin, end);
}

constexpr bool is_unnamed(const char* spelling) {
  const Text name = type_name(spelling);
  return name.begin[name.size - 1] == ')' || after(spelling, " union>]") != nullptr;
}

// A class's own name as a mangled name has it, such as "4Ship". It is empty where the spelling does not show it.
struct MangledName {
  char text[104]{};

  constexpr explicit MangledName(const char* spelling) {
    const Text whole = type_name(spelling);
    const char* end = whole.begin + whole.size;
    for (int depth = 0; end[-1] == '>' || depth > 0; --end) {
      if (end == whole.begin) return;
      depth += end[-1] == '>' ? 1 : end[-1] == '<' ? -1 : 0;
    }
    const Text name = last_word(whole.begin, end);
    if (name.size == 0 || name.size > 99) return;
    char* next = text;
    if (name.size > 9) *next++ = static_cast<char>('0' + (name.size / 10));
    *next++ = static_cast<char>('0' + (name.size % 10));
    for (std::size_t index = 0; index < name.size; ++index) *next++ = name.begin[index];
  }
};

// A name as a template argument, which an error then shows.
template <std::size_t Size>
struct Named {
  char name[Size + 1]{};

  constexpr explicit Named(Text text) {
    for (std::size_t index = 0; index < Size; ++index) name[index] = text.begin[index];
  }
};

}  // namespace swapgate::detail
