// The C++ side of a generation: the standard library, exceptions, vtables and thread_local.
#include <cstring>
#include <stdexcept>

// Its templates may pin the image, which is no part of the other traits.
#if defined SPECIMEN_TRAIT_STL || defined SPECIMEN_TRAIT_STATIC_LIBSTDCXX
#define USES_TEMPLATES
#include <map>
#include <memory>
#include <string>
#endif

namespace {

struct Shape {
  virtual ~Shape() = default;
};

}  // namespace

#ifdef SPECIMEN_TRAIT_UNIQUE_SYMBOLS
// GCC makes a unique symbol of any static in an inline function. Clang never does, so it is spelled out.
asm(".pushsection .data\n.globl specimen_unique\n.type specimen_unique, @gnu_unique_object\n"
    "specimen_unique: .long 0\n.size specimen_unique, 4\n.popsection");
extern "C" __attribute__((visibility("default"))) int specimen_unique;
#endif

extern "C" void specimen_throw() { throw std::runtime_error("planted exception"); }

extern "C" const void* specimen_vtable() {
  const Shape shape;
  const void* table = nullptr;
  std::memcpy(static_cast<void*>(&table), static_cast<const void*>(&shape), sizeof table);
  return table;
}

extern "C" void specimen_use_cpp() {
#ifdef USES_TEMPLATES
  std::map<std::string, std::shared_ptr<Shape>> shapes;
  shapes["shape " + std::to_string(shapes.size())] = std::make_shared<Shape>();
#endif
#ifdef SPECIMEN_TRAIT_UNIQUE_SYMBOLS
  ++specimen_unique;
#endif
#ifdef SPECIMEN_TRAIT_THREAD_LOCAL_DESTRUCTOR
  thread_local const Shape per_thread;
  static_cast<void>(per_thread);
#endif
}
