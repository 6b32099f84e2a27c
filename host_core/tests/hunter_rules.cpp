#include <cstddef>

int hunter_damage() { return DAMAGE; }
void* hunter_memory(std::size_t size) { return ::operator new(size); }
