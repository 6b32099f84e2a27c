#include "tools/inspect/standard_types.hpp"

#include <algorithm>
#include <cctype>

#include "system/text.hpp"
#include "tools/inspect/windows/microsoft_library.hpp"

namespace swapgate::harness {

bool is_among(std::string_view name, std::string_view words) {
  return !name.empty() && contains(" " + std::string(words) + " ", " " + std::string(name) + " ");
}

StandardTemplate standard_template(std::string_view name) {
  using enum StandardTemplate::Role;
  if (is_among(name, "array pair complex atomic __atomic_base __atomic_float tuple _Tuple_impl _Head_base") ||
      windows::is_microsoft_aggregate(name)) {
    return {.role = aggregate};
  }
  if (is_among(name, "__cxx_atomic_impl __cxx_atomic_base_impl __tuple_impl __tuple_leaf")) {  // libc++'s.
    return {.role = aggregate};
  }
  if (is_among(name, "allocator default_delete char_traits less greater hash equal_to")) return {.role = policy};
  if (name == "list") return {.holding = Holding::block, .node_header = 16};
  if (name == "forward_list") return {.holding = Holding::block, .node_header = 8};
  if (is_among(name, "set multiset")) return {.holding = Holding::block, .node_header = 32};
  if (is_among(name, "map multimap")) return {.node_header = 32, .has_pairs = true};
  if (is_among(name, "unordered_set unordered_multiset")) return {.node_header = 8};
  if (is_among(name, "unordered_map unordered_multimap")) return {.node_header = 8, .has_pairs = true};
  if (is_among(name, "unique_ptr reference_wrapper Box"))
    return {.role = container, .holding = Holding::block, .step = "->"};
  // The control block has a vtable.
  if (is_among(name, "shared_ptr weak_ptr"))
    return {.role = container, .holding = Holding::block, .step = "->", .holds_code = true};
  if (is_among(name, "optional variant Option")) return {.role = container, .holding = Holding::member, .step = ""};
  return {.role = container,
          .holding = Holding::element,
          .step = "[]",
          .holds_code = is_among(name, "function move_only_function any packaged_task coroutine_handle type_index")};
}

bool frees_when_destroyed(std::string_view name) {
  return standard_template(name).node_header != 0 ||
         is_among(name,
                  "vector deque valarray basic_string unique_ptr shared_ptr basic_regex basic_filebuf basic_fstream "
                  "basic_ifstream basic_ofstream basic_stringbuf basic_stringstream basic_istringstream "
                  "basic_ostringstream");
}

std::string_view without_arguments(std::string_view name) { return name.substr(0, name.find('<')); }

std::size_t count_arguments(std::string_view name) {
  std::size_t count = 0;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '<' || letter == '(') ++depth;
    if (letter == '>' || letter == ')') --depth;
    if (depth == 1 && (letter == '<' || letter == ',')) ++count;
  }
  return name.ends_with("<>") ? 0 : count;
}

bool names_only_standard_types(std::string_view name) {
  return std::ranges::all_of(split(name, "<>,*&()[] "), [](const std::string& word) {
    return word.starts_with("std::") || word.starts_with("__gnu_") || word.starts_with("::") ||
           std::isdigit(static_cast<unsigned char>(word.front())) != 0 || is_c_library_type(word) ||
           is_among(word,
                    "void bool char wchar_t char8_t char16_t char32_t short int long float double signed unsigned "
                    "const volatile true false __int64 __cdecl");
  });
}

bool is_c_library_type(std::string_view name) {
  return name.starts_with("_IO_") || (name.starts_with("pthread_") && name.ends_with("_t")) ||
         is_among(name,
                  "__dirstream __locale_struct __locale_data __jmp_buf_tag __spawn_action __va_list_tag __mbstate_t "
                  "__sigset_t __pthread_internal_list re_dfa_t re_pattern_buffer sem_t fd_set tm timespec timeval stat "
                  "dirent lconv passwd sockaddr sockaddr_in sockaddr_in6 sockaddr_storage addrinfo hostent termios "
                  "iovec pollfd epoll_event sigaction ucontext_t _iobuf");
}

}  // namespace swapgate::harness
